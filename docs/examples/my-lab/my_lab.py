def mean_counts(study):
    return study.counts.mean(axis=1).to_frame("mean")


def enough_samples(study):
    if len(study.samples) < int(study.parameters["min_samples"]):
        yield f"There are only {len(study.samples)} samples."


enough_samples.gate = "method"  # Or "data". The default is "conclusion".
