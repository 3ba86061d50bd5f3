"""What each process tells Prometheus. Labels hold fixed names and codes, and never an id."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

LAG = Gauge("vouchline_consumer_lag", "Messages that wait or are unacknowledged", ["consumer"])
STEP_SECONDS = Histogram(
    "vouchline_step_seconds",
    "An attempt's time in its worker",
    ["step", "outcome"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 600),
)
RETRIES = Counter("vouchline_retries", "Attempts that were scheduled again", ["step"])
REFUSALS = Counter("vouchline_refusals", "Messages that the coordinator refused", ["reason"])
TOOL_REFUSALS = Counter("vouchline_tool_refusals", "Refused tool calls", ["tool", "reason"])
