// Calls the endpoints through the generated types, and prints what it read as one JSON object.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"

	"example/rocserve"
)

func pointers(values ...float64) (all []*float64) {
	for i := range values {
		all = append(all, &values[i])
	}
	return all
}

func result[T any](answer *T, _ *http.Response, err error) *T {
	if err != nil {
		log.Fatal(err)
	}
	return answer
}

func refusal(_ any, response *http.Response, err error) []any {
	var refused *rocserve.GenericOpenAPIError
	if !errors.As(err, &refused) {
		log.Fatal("The request was not refused: ", err)
	}
	problem := refused.Model().(rocserve.Problem)
	return []any{response.StatusCode, problem.Code, problem.Errors[0].Pointer}
}

func main() {
	config := rocserve.NewConfiguration()
	config.Servers[0].URL = "http://127.0.0.1:8000"
	config.AddDefaultHeader("X-API-Key", os.Getenv("API_KEY"))
	api, ctx := rocserve.NewAPIClient(config).EvaluationAPI, context.Background()
	rocCall, prCall := api.RocCurve(ctx).RocRequest, api.PrCurve(ctx).PrRequest
	thresholdCall, compareCall := api.ThresholdMetrics(ctx).ThresholdRequest, api.CompareModels(ctx).CompareRequest

	labels, scores := []any{1, 1, 0, 1, 0, 0}, pointers(0.9, 0.8000000000001, 0.7, 0.4, 0.3, 0.1)
	models := []rocserve.Model{
		{Name: "old", Scores: pointers(0.6, 0.2, 0.7, 0.4, 0.3, 0.1)},
		{Name: "new", Scores: scores},
	}

	roc := result(rocCall(rocserve.RocRequest{
		Labels:        []any{"fraud", "fraud", "ok", "fraud", "ok", "ok"},
		PositiveLabel: "fraud",
		Scores:        scores,
		Counts:        []int64{1 << 33, 1 << 33, 1 << 33, 1 << 33, 1 << 33, 1 << 33},
		Segments:      map[string][]any{"country": {"DE", "DE", "DE", "FR", "FR", "FR"}},
	}).Execute())
	oneClass := result(rocCall(rocserve.RocRequest{Labels: []any{1, 1}, Scores: pointers(0.2, 0.1)}).Execute())
	pr := result(prCall(rocserve.PrRequest{
		Labels:      []any{true, true, false, true, false, false, true},
		Scores:      append(scores, nil),
		DropMissing: rocserve.PtrBool(true),
	}).Execute())

	// The constructor fills in every default, and they are sent.
	request := rocserve.NewThresholdRequest()
	request.Labels, request.Scores = labels, scores
	byDefault := result(thresholdCall(*request).Execute())
	request.SetOptimize("f1")
	chosen := result(thresholdCall(*request).Execute())
	multiclass := result(thresholdCall(rocserve.ThresholdRequest{
		Labels:      []any{0, 1, 2},
		ScoreMatrix: [][]*float64{pointers(3, 2, 1), pointers(1, 3, 2), pointers(1, 3, 2)},
	}).Execute())

	comparison := rocserve.NewCompareRequest()
	comparison.Labels, comparison.Models = labels, models
	comparison.SetBaseline("old")
	compared := result(compareCall(*comparison).Execute())

	var alternating rocserve.RocRequest
	for row := 0; row < 100_000; row++ {
		alternating.Labels = append(alternating.Labels, row%2)
		alternating.Scores = append(alternating.Scores, rocserve.PtrFloat64(float64(row%2)))
	}
	large := result(rocCall(alternating).Execute())

	reportRequest := rocserve.NewReportRequest()
	reportRequest.Labels, reportRequest.Scores = labels, scores
	report := result(api.Report(ctx).ReportRequest(*reportRequest).Execute())

	decisionRequest := rocserve.NewDecisionRequest()
	decisionRequest.Labels, decisionRequest.Scores, decisionRequest.Thresholds = labels, scores, []float64{0.5}
	decision := result(api.DecisionCurve(ctx).DecisionRequest(*decisionRequest).Execute())

	monitorRequest := rocserve.NewMonitorRequestWithDefaults()
	monitorRequest.Labels, monitorRequest.Scores = labels, scores
	monitorRequest.Times = []any{"2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02", "2026-03-01", "2026-03-02"}
	watched := result(api.MonitorPeriods(ctx).MonitorRequest(*monitorRequest).Execute())

	slicesRequest := rocserve.NewSlicesRequest()
	slicesRequest.Labels, slicesRequest.Scores = []any{1, 0, 1, 0, 1, 0}, pointers(1, 0, 1, 0, 0, 1)
	slicesRequest.Counts = []int64{300, 300, 50, 50, 50, 50}
	slicesRequest.Segments = map[string][]any{"device": {"phone", "phone", "tablet", "tablet", "tablet", "tablet"}}
	weakest := result(api.FindSlices(ctx).SlicesRequest(*slicesRequest).Execute()).Slices[0]

	described := result(api.DescribeColumns(ctx).RequestBody(map[string]any{"label": []any{"ok", "fraud", "ok"}}).Execute())

	request.SetMinRecall(2)
	comparison.SetBaseline("absent")
	refusals := []any{
		refusal(rocCall(rocserve.RocRequest{Labels: []any{1, 0, 1}, Scores: append(pointers(0.9, 0.8), nil)}).Execute()),
		refusal(prCall(rocserve.PrRequest{Labels: labels, Scores: scores, Prevalence: rocserve.PtrFloat64(2)}).Execute()),
		refusal(thresholdCall(*request).Execute()),
		refusal(compareCall(*comparison).Execute()),
	}

	thresholds, germany, first := roc.GetCurve().Thresholds, roc.Segments[0], compared.Comparisons[0]
	read := map[string]any{
		"roc": []any{
			roc.Auc.Value.Get(), roc.Data.Rows, thresholds[0], thresholds[2], germany.GetValue(), germany.Auc.Value.Get(),
		},
		"one class":         []any{oneClass.Auc.Value.Get(), oneClass.Curve.Get(), oneClass.Warnings[0].Code},
		"pr":                []any{pr.AveragePrecision.Value.Get(), pr.Data.Dropped},
		"default threshold": []any{byDefault.GetThreshold(), byDefault.GetConfusion().Tp},
		"chosen threshold":  []any{chosen.GetThreshold(), chosen.GetMetrics().F1.Value.Get()},
		"matrix":            multiclass.GetMatrix().Rows,
		"compare":           []any{compared.Verdict, first.Model, first.GetAuc().Value.Get()},
		"large":             []any{large.Data.Rows, large.Auc.Value.Get()},
		"report":            []any{report.Roc.Auc.Value.Get(), report.Findings[0].Code},
		"decision":          decision.GetCurve().NetBenefit,
		"monitor":           []any{watched.Periods[1].Start, watched.FirstAlarm.Get()},
		"slices":            []any{weakest.Conditions[0].GetValue(), weakest.Estimate.Value.Get()},
		"columns":           []any{described.Rows, described.Columns[0].Name, described.Columns[0].Values},
		"refusals":          refusals,
	}
	if err := json.NewEncoder(os.Stdout).Encode(read); err != nil {
		log.Fatal(err)
	}
}
