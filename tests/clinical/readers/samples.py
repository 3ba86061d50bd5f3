"""Small invented inputs, and ways to pack them."""

import io
import json
import tarfile
import zipfile

from vouchline_clinical.inputs import Item, Rejection, read_patients, read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial


def study(number=1, **eligibility):
    return {
        "protocolSection": {
            "identificationModule": {"nctId": f"NCT9{number:07}", "briefTitle": "Sjögren’s study"},
            "statusModule": {"overallStatus": "RECRUITING"},
            "eligibilityModule": {
                "eligibilityCriteria": "Inclusion Criteria:\n\n* Dry eyes",
                "minimumAge": "18 Years",
                **eligibility,
            },
            "outcomesModule": {"primaryOutcomes": [{"measure": "Tears"}]},
        },
        "resultsSection": {"moreInfoModule": {}},
    }


def patient(patient_id="p", **fields):
    return {"resourceType": "Patient", "id": patient_id, **fields}


def about(reference, resource_id="c", resource_type="Condition", **fields):
    subject = {"reference": reference} if isinstance(reference, str) else reference
    return {"resourceType": resource_type, "id": resource_id, "subject": subject, **fields}


def bundle(*entries, kind="collection", **fields):
    """An entry is a resource, or a pair of full URL and resource."""
    listed = [
        {"fullUrl": each[0], "resource": each[1]} if isinstance(each, tuple) else {"resource": each}
        for each in entries
    ]
    return {"resourceType": "Bundle", "type": kind, "entry": listed, **fields}


def document(value, **options):
    return json.dumps(value, ensure_ascii=False, **options).encode()


def lines(*values):
    return b"".join(document(value) + b"\n" for value in values)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tarred(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def saved(folder, name, data):
    return write(folder, {name: data}) / name


def trials_in(*paths):
    return _split(read_trials(paths), parse_trial)


def patients_in(*paths):
    return _split(read_patients(paths), parse_patient)


def _split(results, parse):
    results = list(results)
    parsed = [parse(each.content) for each in results if isinstance(each, Item)]
    return parsed, [each for each in results if isinstance(each, Rejection)]
