#!/bin/sh
# Run once a day. REFERENCE_UNTIL is a fixed date, about four weeks after the model's launch.
rocserve monitor traffic/scored.parquet --truth traffic/labels.csv join=id times=at \
  reference_until="${REFERENCE_UNTIL:?}" as_of=now label_delay=10d \
  segments=country features=channel numeric_features=amount numeric_features=account_age \
  --output traffic/monitor.png --output traffic/monitor.prom
status=$?
case $status in
  0) ;;
  3) echo "Page the model's owner." ;;
  4) echo "Open a ticket: the monitor cannot tell whether the model works." ;;
  *) echo "Open a ticket: the job itself failed." ;;
esac
exit $status
