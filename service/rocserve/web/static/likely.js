// The choices that a table's names and values suggest. Where several columns could be meant, the choice is a guess.

import { spanOf } from "./periods.js";

// The clearest first. Many tools call the predicted class `label`, so other names of the truth go before it.
const TRUTH = [
  /^(truth|actual|target|y true|true (labels?|class|tags)|ground truth|gold( labels?| tags)?)$/,
  /^labels?$/,
  /^(outcome|y|class|obs|tags|(is )?(fraud|spam|churn(ed)?|default(ed)?|clicked|converted|died|survived|readmitted))$/,
];
const SCORE = /^(scores?|p|prob|proba|probability|y (score|prob|proba))$/;
const MODEL = /\b(prob|probas?|probability|model|logit|pred\w*)\b|^(old|new|baseline|candidate|champion|challenger|production|current|previous)$/;
// A feature's name often ends so too, as in `credit_score`.
const SOME_SCORE = /\bscores?\b/;
const OF_CLASS = /\b(p|prob\w*|scores?|logits?|pred\w*|class)\b/;
const BASELINE = /\b(old|baseline|champion|production|current|previous)\b/;
const PREDICTION = /^((y )?pred|predicted|predictions?)( (labels?|class|tags))?$|^top ?(k|\d+)$/;
const CONFIDENCE = /\bconf(idence)?\b/;
const TIME = /\b(time|timestamp|datetime|ts|date|day|at)\b/;
// Other dates, such as of birth, say nothing of when the model ran.
const TIME_OF_SCORING = /^((event|prediction|request|transaction|scor(e|ing)) )?(time|timestamp|datetime|ts|dt|date|day|week|month)$|^(scored|predicted|logged) (at|on)$/;
const MEANINGS = { positive: /^(1|yes|positive)$/, negative: /^(0|-1|no|negative)$/ };
const NO_ANSWER = /^(abstain(ed)?|unknown|unsure|uncertain|refused|no[ _]answer|i don.?t know|n\/a)$/;
// More than this are likelier to be features.
const MOST_MODELS = 4;

/** `riskScore` and `risk_score` are both "risk score". */
const words = (name) => name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, " ").trim();
const named = (columns, pattern) => columns.filter(({ name }) => pattern.test(words(name)));
const names = (columns) => columns.map(({ name }) => name);
const firstFilled = (...lists) => lists.find((list) => list.length) ?? [];
const only = (list) => (list?.length === 1 ? list[0] : undefined);
const sum = (numbers) => numbers.reduce((one, other) => one + other, 0);
const isProbability = ({ min, max, distinct }) => min >= 0 && max <= 1 && distinct > 2;
/** Two values, but for a few misspellings. */
const isBinary = ({ counts = [] }) => counts.length > 1 && sum(counts.slice(2)) <= counts[1] / 4;

/** One spelling of a boolean or an integer, as in the service: `true` and `1.0` are both 1. */
export const canonical = (label) => (/^\s*(true|false)\s*$/i.test(label) ? String(Number(/true/i.test(label))) : label.replace(/^\s*(-?(?:0|[1-9]\d*))(\.0*)?\s*$/, "$1").normalize());
/** A label without regard to capitals and the spaces around it. */
export const folded = (label) => canonical(label).trim().toLowerCase();

/** A function from a label to the one of these names that holds its scores: `cat` or `p_cat`. */
export function classFinder(candidates) {
  const [byName, byEnding] = [new Map(), new Map()];
  const add = (index, key, name) => (index.has(key) ? index.get(key).push(name) : index.set(key, [name]));
  for (const name of candidates) {
    words(name).split(" ").forEach((_, at, all) => add(at ? byEnding : byName, all.slice(at).join(" "), name));
  }
  return (label) => {
    const found = byName.get(words(label)) ?? byEnding.get(words(label)) ?? [];
    return only(found) ?? only(found.filter((name) => name.endsWith(label)));
  };
}

/** The likely `labels`, `kind` of output, `outputs` and `confidences`, and whether the first and the third are guesses. */
export function likelyChoices(columns) {
  const numbers = columns.filter(({ type }) => type === "number");
  const [byName, byEnding] = [numbers, named(numbers, OF_CLASS)].map((some) => classFinder(names(some)));
  // `cat` or `p_cat`, but not `feature_0` for the label 0.
  const columnOf = (label) => (words(byName(label) ?? "") === words(label) ? byName(label) : byEnding(label));
  const [labels, areLabelsGuessed] = likelyLabels(columns, ({ values = [] }) => values.length > 2 && values.every(columnOf));
  const others = columns.filter((column) => column !== labels);
  const outputs = likelyMatrix(labels, others, columnOf) ?? likelyPredictions(labels, others) ?? likelyScores(others);
  return { labels: labels?.name, areLabelsGuessed, ...outputs };
}

/** The column, and whether it is a guess. `hasScoreColumns` tells whether every value of a column names another. */
function likelyLabels(columns, hasScoreColumns) {
  const listed = columns.filter((column) => (column.values || column.type === "nested") && !PREDICTION.test(words(column.name)));
  const possible = listed.filter((column) => isBinary(column) || (column.type === "text" && column.distinct > 1));
  const clear = firstFilled(...TRUTH.map((pattern) => named(listed, pattern)), listed.filter(hasScoreColumns), possible.length === 1 ? possible : []);
  const binary = possible.filter(isBinary);
  return [clear[0] ?? only(binary.filter(({ type }) => type === "text")) ?? only(binary), clear.length !== 1];
}

function likelyMatrix(labels, others, columnOf) {
  const matrix = new Set(labels?.values?.map(columnOf).filter(Boolean));
  const classes = [...new Set(labels?.values?.map(folded))];
  if (matrix.size < 2 || (matrix.size === 2 && classes.length > 2)) return undefined;
  const positive = labels.values.find((label) => usualMeaning(label, classes) === "positive");
  if (positive) return { kind: "scores", outputs: [columnOf(positive)] };
  return { kind: "score_matrix", outputs: names(others).filter((name) => matrix.has(name)) };
}

function likelyPredictions(labels, others) {
  const classes = new Set(labels?.values?.map(folded));
  const isAmongLabels = ({ values = [], counts = [] }) => sum(counts.filter((_, at) => classes.has(folded(values[at])))) > sum(counts) / 2;
  const scores = firstFilled(named(others, SCORE), named(others, MODEL).filter(isProbability));
  // One score is the better output for two classes. For more, it can only be a confidence.
  if (scores.length && (!labels || isBinary(labels))) return undefined;
  const clear = named(others, PREDICTION);
  const lists = clear.filter(({ type }) => type === "nested");
  // Beside single labels, the lists may as well be scores.
  if (lists.length) return { kind: "prediction_sets", outputs: names(lists), areOutputsGuessed: labels?.type !== "nested" };
  const byName = clear.filter((column) => isAmongLabels(column) || column.distinct <= labels?.distinct);
  // Many features are 0 or 1, so only words in common suggest predictions.
  const predictions = firstFilled(byName, classes.size > 2 && labels.type === "text" ? others.filter(isAmongLabels) : []);
  if (!predictions.length) return undefined;
  const confidences = only(firstFilled(named(others, CONFIDENCE), scores).filter(isProbability))?.name;
  return { kind: "predictions", outputs: names(predictions), confidences, areOutputsGuessed: !byName.length };
}

function likelyScores(others) {
  const measures = others.filter(({ type, distinct }) => type === "number" && distinct > 2);
  const [models, someScores, probabilities] = [named(measures, MODEL), named(measures, SOME_SCORE), measures.filter(isProbability)];
  const alike = measures.filter((column) => models.includes(column) || someScores.includes(column));
  // A score's own name counts even if a slip in one cell has made the column text.
  const exact = named(others, SCORE);
  const scores = firstFilled(exact, alike.filter(isProbability), models, probabilities, alike, measures.length === 1 ? measures : []);
  const hasRival = [...probabilities, ...alike].some((column) => !scores.includes(column));
  const isClear = (column) =>
    exact.includes(column) || models.includes(column)
      ? isProbability(column) || !hasRival
      : alike.includes(column) && !hasRival && (isProbability(column) || measures.length === 1);
  return { kind: "scores", outputs: scores.length <= MOST_MODELS ? names(scores) : [], areOutputsGuessed: !scores.length || !scores.every(isClear) };
}

/** The columns that hold times, and the one of them that tells when each row was scored, if its name says so. */
export function likelyTimes(columns) {
  const times = columns.filter((column) => spanOf(column) >= 0 && (column.type === "time" || TIME.test(words(column.name))));
  return [times, only(named(times, TIME_OF_SCORING))];
}

/** The model that the others are likely compared with, if a name says so. */
export const likelyBaseline = (models) => models.find((name) => BASELINE.test(words(name)));

export const meansNoAnswer = (prediction) => NO_ANSWER.test(folded(prediction));

/** What one of two labels means, if they are the usual ones. */
export function usualMeaning(label, labels) {
  const meaning = (text) => Object.keys(MEANINGS).find((side) => MEANINGS[side].test(folded(text))) ?? "";
  const meanings = labels.map(meaning);
  return meanings.every(Boolean) && new Set(meanings).size === labels.length ? meaning(label) : "";
}
