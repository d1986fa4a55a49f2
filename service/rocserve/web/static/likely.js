// The choices that a table's names and values suggest. The user sees them all, and can change any.

// The surest first. Many tools call the predicted class `label`, so other names of the truth go before it.
const TRUTH = [/^(truth|actual|target|y true|true label|ground truth|gold)$/, /^labels?$/, /^(outcome|y|class|obs)$/];
const SCORE = /^(scores?|p|prob|proba|probability|y (score|prob|proba))$/;
const LIKE_SCORE = /\b(scores?|prob\w*|model|logit|pred\w*)\b/;
const OF_CLASS = /\b(p|prob\w*|scores?|logits?|pred\w*|class)\b/;
const VERSION = /^(old|new|baseline|candidate|champion|challenger|production|current|previous)$/;
const BASELINE = /\b(old|baseline|champion|production|current|previous)\b/;
const PREDICTION = /^(pred|predicted|predictions?|y pred|predicted (label|class))$/;
const MEANINGS = { positive: /^(1(\.0*)?|true|yes|positive)$/i, negative: /^((0|-1)(\.0*)?|false|no|negative)$/i };
// More than this are likelier to be features.
const MOST_MODELS = 4;

/** `riskScore` and `risk_score` are both "risk score". */
const words = (name) => name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const named = (columns, pattern) => columns.filter(({ name }) => pattern.test(words(name)));
const names = (columns) => columns.map(({ name }) => name);
const firstFilled = (...lists) => lists.find((list) => list.length) ?? [];
const only = (list) => (list?.length === 1 ? list[0] : undefined);
const isProbability = ({ min, max, distinct }) => min >= 0 && max <= 1 && distinct > 2;

/** A function from a label to the one of these names that holds its scores: `cat` or `p_cat`. */
export function classFinder(candidates) {
  const [byName, byEnding] = [new Map(), new Map()];
  const add = (index, key, name) => (index.has(key) ? index.get(key).push(name) : index.set(key, [name]));
  for (const name of candidates) {
    words(name).split(" ").forEach((_, at, all) => add(at ? byEnding : byName, all.slice(at).join(" "), name));
  }
  return (label) => only(byName.get(words(label)) ?? byEnding.get(words(label)));
}

/** The column of labels, the kind of output and its columns. `isGuess` if the user should check them first. */
export function likelyChoices(columns) {
  const numbers = columns.filter(({ type }) => type === "number");
  const [byName, byEnding] = [numbers, named(numbers, OF_CLASS)].map((some) => classFinder(names(some)));
  // `cat` or `p_cat`, but not `feature_0` for the label 0.
  const columnOf = (label) => (words(byName(label) ?? "") === words(label) ? byName(label) : byEnding(label));
  const ofClasses = ({ values = [] }) => values.map(columnOf).filter(Boolean);
  const [labels, isGuess] = likelyLabels(columns, ofClasses);
  const chosen = { labels: labels?.name, isGuess, kind: "scores" };

  const matrix = labels ? ofClasses(labels) : [];
  if (matrix.length > 2 || (matrix.length === 2 && labels.distinct === 2)) {
    const positive = labels.values.find((label) => usualMeaning(label, labels.values) === "positive");
    if (positive) return { ...chosen, outputs: [columnOf(positive)] };
    return { ...chosen, kind: "score_matrix", outputs: names(numbers).filter((name) => matrix.includes(name)) };
  }
  const others = columns.filter((column) => column !== labels);
  const predictions = named(others, PREDICTION).filter(({ distinct }) => distinct <= labels?.distinct);
  const measures = others.filter((column) => column.type === "number" && column.distinct > 2 && !predictions.includes(column));
  const alike = measures.filter(({ name }) => LIKE_SCORE.test(words(name)) || VERSION.test(words(name)));
  // A score's own name counts even if a slip in one cell has made the column text.
  const namedScores = firstFilled(named(others, SCORE), alike.filter(isProbability), alike);
  if (!namedScores.length && predictions.length) return { ...chosen, kind: "predictions", outputs: names(predictions) };
  const scores = firstFilled(namedScores, measures.filter(isProbability), measures.length === 1 ? measures : []);
  return { ...chosen, isGuess: isGuess || !namedScores.length, outputs: scores.length <= MOST_MODELS ? names(scores) : [] };
}

/** The column, and whether it is a guess among several. */
function likelyLabels(columns, ofClasses) {
  const listed = columns.filter((column) => column.values && !PREDICTION.test(words(column.name)));
  const twoValued = listed.filter(({ distinct }) => distinct === 2);
  const [byName] = firstFilled(...TRUTH.map((pattern) => named(listed, pattern)));
  const sure = byName ?? only(listed.filter((column) => column.distinct > 2 && ofClasses(column).length === column.distinct)) ?? only(twoValued);
  return [sure ?? only(twoValued.filter(({ type }) => type !== "number")), !sure];
}

/** The model that the others are likely held against, if a name says so. */
export const likelyBaseline = (models) => models.find((name) => BASELINE.test(words(name)));

/** What one of two labels means, if they are the usual ones. */
export function usualMeaning(label, labels) {
  const meaning = (text) => Object.keys(MEANINGS).find((side) => MEANINGS[side].test(text)) ?? "";
  const meanings = labels.map(meaning);
  return meanings.every(Boolean) && new Set(meanings).size === labels.length ? meaning(label) : "";
}
