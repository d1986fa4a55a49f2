// The choices that a table's names and values suggest. The user sees them all, and can change any.

// In each list, the surest first. Many tools call the predicted class `label`, so a name of the truth goes before it.
const TRUTH = [/^(truth|actual|target|y true|true label|ground truth|gold)$/, /^labels?$/, /^(outcome|y|class|obs)$/];
const SCORES = [/^(scores?|p|prob|proba|probability|y (score|prob|proba))$/, /\b(scores?|prob\w*|model|logit|pred\w*)\b/];
const PREDICTIONS = [/^(pred|predicted|predictions?|y pred|predicted label)$/];
// More than this are likelier to be features.
const MOST_MODELS = 4;

const words = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();

function named(columns, patterns) {
  const matches = patterns.map((pattern) => columns.filter(({ name }) => pattern.test(words(name))));
  return matches.find((found) => found.length) ?? [];
}

/** Of some columns' names, the one that holds the scores of a label: `cat` or `p_cat`. */
export function columnOfClass(label, names) {
  const exact = names.filter((name) => words(name) === words(label));
  const found = exact.length ? exact : names.filter((name) => words(name).endsWith(` ${words(label)}`));
  return found.length === 1 ? found[0] : undefined;
}

/** The column of labels, what kind of output the model has, and the columns with that. */
export function likelyChoices(columns) {
  const twoValued = columns.filter(({ distinct }) => distinct === 2);
  const [labels] = [...named(columns.filter(({ values }) => values), TRUTH), ...(twoValued.length === 1 ? twoValued : [])];
  const others = columns.filter((column) => column !== labels);
  const numbers = others.filter(({ type }) => type === "number");
  const names = (some) => some.map(({ name }) => name);

  const ofClasses = (labels?.values ?? []).map((label) => columnOfClass(label, names(numbers))).filter(Boolean);
  if (ofClasses.length > 2) return { labels: labels.name, kind: "score_matrix", outputs: ofClasses };
  const predictions = named(others.filter(({ distinct }) => distinct <= labels?.distinct), PREDICTIONS);
  // A score's own name counts even if a slip in one cell has made the column text.
  const [exact, loose] = [named(others, SCORES.slice(0, 1)), named(numbers, SCORES)];
  const scores = (exact.length ? exact : loose).filter((column) => !predictions.includes(column));
  if (!scores.length && predictions.length) return { labels: labels.name, kind: "predictions", outputs: names(predictions) };
  return { labels: labels?.name, kind: "scores", outputs: scores.length <= MOST_MODELS ? names(scores) : [] };
}

/** What one of two labels means, if they are the usual ones. */
export function usualMeaning(label, labels) {
  const meaning = (text) => (/^(1(\.0*)?|true)$/i.test(text) ? "positive" : /^((0|-1)(\.0*)?|false)$/i.test(text) ? "negative" : "");
  const meanings = labels.map(meaning);
  return meanings.every(Boolean) && new Set(meanings).size === labels.length ? meaning(label) : "";
}
