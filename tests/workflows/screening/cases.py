"""A patient and a trial of a test's own, on a shared stack."""

from uuid import uuid4

from tests.support.records import bundle


class Case:
    def __init__(self, stack):
        self.stack, self.name, self.trial = stack, uuid4().hex, uuid4().hex[:8]
        self.amend("Type 2 diabetes")
        self.patient = self.import_record()

    def amend(self, *inclusion):
        # Not recruiting, so that no other test's search finds it.
        protocol = {"id": self.trial, "inclusion": inclusion, "status": "completed"}
        self.stack.import_items("trials", protocol)

    def record(self, **patient):
        return bundle(self.name, name=[{"family": self.name, "given": ["Test"]}], **patient)

    def import_record(self, **patient):
        return self.stack.import_patients({"bundle": self.record(**patient)})[0]

    def flagged_pair(self, **second):
        """Two other patients, who have one record number."""
        number = [{"system": "urn:mrn", "value": uuid4().hex}]
        records = (bundle(uuid4().hex, identifier=number, **each) for each in ({}, second))
        return [self.stack.import_patients({"bundle": each})[0] for each in records]

    def flagged_chain(self, length):
        """Other patients, of whom each has a record number in common with the next alone."""
        numbers = [{"system": f"urn:mrn:{n}", "value": uuid4().hex} for n in range(length + 1)]
        records = (bundle(uuid4().hex, identifier=numbers[n : n + 2]) for n in range(length))
        return [self.stack.import_patients({"bundle": each})[0] for each in records]

    def screen(self, **body):
        return self.stack.screen(**{"patient_id": self.patient, "trials": [self.trial]} | body)

    def cohort(self, *options):
        return self.stack.json("cohort", self.trial, "--patient", self.patient, *options)

    def queue(self, **query):
        query = {"patient_id": self.patient, "shelf": "to_review"} | query
        return self.stack.http("GET", "/v1/screenings", params=query).json()["patients"]

    def referrals(self):
        lines = self.stack.http("GET", "/v1/screening-log", params={"trial": self.trial}).json()
        return [each["trial_id"] for line in lines for each in line["referrals"]]
