import httpx
from prometheus_client.parser import text_string_to_metric_families


def scraped(stack, service):
    port = stack.home.record().processes[service].port
    text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
    samples = (each for family in text_string_to_metric_families(text) for each in family.samples)
    return {(each.name, *each.labels.values()): each.value for each in samples}


def test_retries_step_times_lag_and_the_queue_are_measured(stack, start):
    retries = ("vouchline_retries_total", "ingest")
    before = scraped(stack, "coordinator").get(retries, 0)
    run = start("eligible", simulate_transient_failure=True)

    assert scraped(stack, "coordinator")[retries] == before + 1
    intake = scraped(stack, "intake")
    assert intake["vouchline_step_seconds_count", "failed", "ingest"] >= 1
    assert intake["vouchline_consumer_lag", "intake_background"] == 0
    review = scraped(stack, "review")
    assert review["vouchline_screenings_waiting", "to_review"] >= 1
    assert review["vouchline_oldest_waiting_seconds", "to_review"] > 0
    assert run["run_id"] not in str([intake, review])
