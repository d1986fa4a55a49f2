import static java.util.Arrays.asList;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import rocserve.ApiClient;
import rocserve.ApiException;
import rocserve.api.EvaluationApi;
import rocserve.api.EvaluationApi.*;
import rocserve.model.*;

/** Calls the endpoints through the generated types, and prints what it read as one JSON object. */
public class Main {
    static final ApiClient client = new ApiClient();
    static EvaluationApi api;

    static RocResponse call(RocRequest request) throws ApiException {
        return api.rocCurve(APIRocCurveRequest.newBuilder().rocRequest(request).build());
    }

    static PrResponse call(PrRequest request) throws ApiException {
        return api.prCurve(APIPrCurveRequest.newBuilder().prRequest(request).build());
    }

    static ThresholdResponse call(ThresholdRequest request) throws ApiException {
        return api.thresholdMetrics(APIThresholdMetricsRequest.newBuilder().thresholdRequest(request).build());
    }

    static CompareResponse call(CompareRequest request) throws ApiException {
        return api.compareModels(APICompareModelsRequest.newBuilder().compareRequest(request).build());
    }

    static List<Object> refusal(Callable<Object> attempt) throws Exception {
        try {
            throw new IllegalStateException("The request was not refused: " + attempt.call());
        } catch (ApiException refused) {
            var problem = client.getObjectMapper().readValue(refused.getResponseBody(), Problem.class);
            return List.of(refused.getCode(), problem.getCode(), problem.getErrors().get(0).getPointer());
        }
    }

    public static void main(String[] arguments) throws Exception {
        client.updateBaseUri("http://127.0.0.1:8000");
        client.setRequestInterceptor(request -> request.header("X-API-Key", System.getenv("API_KEY")));
        api = new EvaluationApi(client);

        List<Object> labels = List.of(1, 1, 0, 1, 0, 0);
        var scores = List.of(0.9, 0.8000000000001, 0.7, 0.4, 0.3, 0.1);
        var models = List.of(
            new Model().name("old").scores(List.of(0.6, 0.2, 0.7, 0.4, 0.3, 0.1)),
            new Model().name("new").scores(scores));
        var read = new HashMap<String, Object>();

        // First, so that a large body is the one that comes with the offer of HTTP/2.
        var alternating = new RocRequest();
        for (int row = 0; row < 100_000; row++) {
            alternating.addLabelsItem(row % 2).addScoresItem(row % 2.0);
        }
        var large = call(alternating);
        read.put("large", asList(large.getData().getRows(), large.getAuc().getValue()));

        var roc = call(new RocRequest()
            .labels(List.of("fraud", "fraud", "ok", "fraud", "ok", "ok"))
            .positiveLabel("fraud")
            .scores(scores)
            .counts(Collections.nCopies(6, 1L << 33))
            .segments(Map.of("country", List.of("DE", "DE", "DE", "FR", "FR", "FR"))));
        var thresholds = roc.getCurve().getThresholds();
        var germany = roc.getSegments().get(0);
        read.put("roc", asList(
            roc.getAuc().getValue(), roc.getData().getRows(), thresholds.get(0), thresholds.get(2),
            germany.getValue(), germany.getAuc().getValue()));

        var oneClass = call(new RocRequest().labels(List.of(1, 1)).scores(List.of(0.2, 0.1)));
        read.put("one class", asList(
            oneClass.getAuc().getValue(), oneClass.getCurve(), oneClass.getWarnings().get(0).getCode()));

        var pr = call(new PrRequest()
            .labels(List.of(true, true, false, true, false, false, true))
            .scores(asList(0.9, 0.8, 0.7, 0.4, 0.3, 0.1, null))
            .dropMissing(true));
        read.put("pr", asList(pr.getAveragePrecision().getValue(), pr.getData().getDropped()));

        var request = new ThresholdRequest().labels(labels).scores(scores);
        var byDefault = call(request);
        read.put("default threshold", asList(byDefault.getThreshold(), byDefault.getConfusion().getTp()));
        var chosen = call(request.optimize(ThresholdRequest.OptimizeEnum.F1));
        read.put("chosen threshold", asList(chosen.getThreshold(), chosen.getMetrics().getF1().getValue()));

        var multiclass = call(new ThresholdRequest()
            .labels(List.of(0, 1, 2))
            .scoreMatrix(List.of(List.of(3.0, 2.0, 1.0), List.of(1.0, 3.0, 2.0), List.of(1.0, 3.0, 2.0))));
        read.put("matrix", multiclass.getMatrix().getRows());

        var comparison = new CompareRequest().labels(labels).models(models).baseline("old");
        var compared = call(comparison);
        var first = compared.getComparisons().get(0);
        read.put("compare", asList(compared.getVerdict(), first.getModel(), first.getAuc().getValue()));

        var report = api.report(APIReportRequest.newBuilder()
            .reportRequest(new ReportRequest().labels(labels).scores(scores)).build());
        read.put("report", asList(report.getRoc().getAuc().getValue(), report.getFindings().get(0).getCode()));

        var decision = api.decisionCurve(APIDecisionCurveRequest.newBuilder()
            .decisionRequest(new DecisionRequest().labels(labels).scores(scores).thresholds(List.of(0.5))).build());
        read.put("decision", decision.getCurve().getNetBenefit());

        List<Object> times = List.of("2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02");
        var watched = api.monitorPeriods(APIMonitorPeriodsRequest.newBuilder()
            .monitorRequest(new MonitorRequest().labels(labels).scores(scores).times(times)).build());
        read.put("monitor", asList(watched.getPeriods().get(1).getStart(), watched.getFirstAlarm()));

        var search = new SlicesRequest()
            .labels(List.of(1, 0, 1, 0, 1, 0))
            .scores(List.of(1.0, 0.0, 1.0, 0.0, 0.0, 1.0))
            .counts(List.of(300L, 300L, 50L, 50L, 50L, 50L))
            .segments(Map.of("device", List.of("phone", "phone", "tablet", "tablet", "tablet", "tablet")));
        var weakest = api.findSlices(APIFindSlicesRequest.newBuilder().slicesRequest(search).build()).getSlices().get(0);
        read.put("slices", asList(weakest.getConditions().get(0).getValue(), weakest.getEstimate().getValue()));

        var described = api.describeColumns(APIDescribeColumnsRequest.newBuilder()
            .requestBody(Map.of("label", List.of("ok", "fraud", "ok"))).build());
        var column = described.getColumns().get(0);
        read.put("columns", asList(described.getRows(), column.getName(), column.getValues()));

        read.put("refusals", List.of(
            refusal(() -> call(new RocRequest().labels(List.of(1, 0, 1)).scores(asList(0.9, 0.8, null)))),
            refusal(() -> call(new PrRequest().labels(labels).scores(scores).prevalence(2.0))),
            refusal(() -> call(request.minRecall(2.0))),
            refusal(() -> call(comparison.baseline("absent")))));
        System.out.println(client.getObjectMapper().writeValueAsString(read));
    }
}
