// Calls the endpoints through the generated types, and prints what it read as one JSON object.
import { Configuration, EvaluationApi, ProblemFromJSON, ResponseError } from "./rocserve";

declare const process: { env: { API_KEY: string } };

const api = new EvaluationApi(
  new Configuration({ basePath: "http://127.0.0.1:8000", headers: { "X-API-Key": process.env.API_KEY } }),
);
const labels = [1, 1, 0, 1, 0, 0];
const scores = [0.9, 0.8000000000001, 0.7, 0.4, 0.3, 0.1];
const models = [
  { name: "old", scores: [0.6, 0.2, 0.7, 0.4, 0.3, 0.1] },
  { name: "new", scores },
];

async function refusal(call: Promise<unknown>) {
  const error = await call.catch((error) => error);
  if (!(error instanceof ResponseError)) throw new Error("The request was not refused.", { cause: error });
  const problem = ProblemFromJSON(await error.response.json());
  return [error.response.status, problem.code, problem.errors[0].pointer];
}

async function main() {
  const roc = await api.rocCurve({
    rocRequest: {
      labels: ["fraud", "fraud", "ok", "fraud", "ok", "ok"],
      positiveLabel: "fraud",
      scores,
      counts: Array(6).fill(2 ** 33),
      segments: { country: ["DE", "DE", "DE", "FR", "FR", "FR"] },
    },
  });
  const oneClass = await api.rocCurve({ rocRequest: { labels: [1, 1], scores: [0.2, 0.1] } });
  const pr = await api.prCurve({
    prRequest: { labels: [true, true, false, true, false, false, true], scores: [...scores, null], dropMissing: true },
  });
  const byDefault = await api.thresholdMetrics({ thresholdRequest: { labels, scores } });
  const chosen = await api.thresholdMetrics({ thresholdRequest: { labels, scores, optimize: "f1" } });
  const multiclass = await api.thresholdMetrics({
    thresholdRequest: { labels: [0, 1, 2], scoreMatrix: [[3, 2, 1], [1, 3, 2], [1, 3, 2]] },
  });
  const compared = await api.compareModels({ compareRequest: { labels, models, baseline: "old" } });
  const alternating = Array.from({ length: 100_000 }, (_, row) => row % 2);
  const large = await api.rocCurve({ rocRequest: { labels: alternating, scores: alternating } });

  const report = await api.report({ reportRequest: { labels, scores } });
  const decision = await api.decisionCurve({ decisionRequest: { labels, scores, thresholds: [0.5] } });
  const times = ["2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02"];
  const watched = await api.monitorPeriods({ monitorRequest: { labels, scores, times } });
  const searched = await api.findSlices({
    slicesRequest: {
      labels: [1, 0, 1, 0, 1, 0],
      scores: [1, 0, 1, 0, 0, 1],
      counts: [300, 300, 50, 50, 50, 50],
      segments: { device: ["phone", "phone", "tablet", "tablet", "tablet", "tablet"] },
    },
  });
  const described = await api.describeColumns({ requestBody: { label: ["ok", "fraud", "ok"] } });

  const [thresholds, germany, comparison] = [roc.curve!.thresholds!, roc.segments![0], compared.comparisons[0]];
  const read = {
    roc: [roc.auc.value, roc.data.rows, thresholds[0], thresholds[2], germany.value, germany.auc.value],
    "one class": [oneClass.auc.value, oneClass.curve, oneClass.warnings[0].code],
    pr: [pr.averagePrecision.value, pr.data.dropped],
    "default threshold": [byDefault.threshold, byDefault.confusion!.tp],
    "chosen threshold": [chosen.threshold, chosen.metrics!.f1.value],
    matrix: multiclass.matrix!.rows,
    compare: [compared.verdict, comparison.model, comparison.auc!.value],
    large: [large.data.rows, large.auc.value],
    report: [report.roc!.auc.value, report.findings[0].code],
    decision: decision.curve!.netBenefit,
    monitor: [watched.periods[1].start, watched.firstAlarm],
    slices: [searched.slices[0].conditions[0].value, searched.slices[0].estimate.value],
    columns: [described.rows, described.columns[0].name, described.columns[0].values],
    refusals: [
      await refusal(api.rocCurve({ rocRequest: { labels: [1, 0, 1], scores: [0.9, 0.8, null] } })),
      await refusal(api.prCurve({ prRequest: { labels, scores, prevalence: 2 } })),
      await refusal(api.thresholdMetrics({ thresholdRequest: { labels, scores, minRecall: 2 } })),
      await refusal(api.compareModels({ compareRequest: { labels, models, baseline: "absent" } })),
    ],
  };
  console.log(JSON.stringify(read));
}

main();
