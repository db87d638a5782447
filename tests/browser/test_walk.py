"""A seeded random walk. The page, its downloads and the command agree, with what was chosen.

WALK_ACTIONS and WALK_SEED set a longer or another one.
"""

import json
import os
import random
import re

from calibcore.cli import main
from calibcore.display.overview.measures import measure_value
from dashboard.navigation import PAGES
from dashboard.samples import SAMPLES
from tests.browser.cases import visits

N_ACTIONS = int(os.environ.get("WALK_ACTIONS", 12))
SEED = int(os.environ.get("WALK_SEED", 0))
CHECK_EVERY = 25

# Each kind of file: its models, a column, and values in which every model has scores.
UPLOAD = ["prob_a", "prob_b"], "site", ["north", "south"]
SAMPLE = ["logistic_regression", "naive_bayes"], "health", ["good", "excellent"]


class Walk:
    """Beside the browser, it keeps its own account of what each file's settings should be."""

    def __init__(self, app, saved):
        self.app, self.saved, self.rng = app, saved, random.Random(SEED)
        self.path = SAMPLES["visits"].path
        self.expected = {self.path: {}}
        self.history = ["Overview"]

    @property
    def settings(self):
        return self.expected[self.path]

    @property
    def kind(self):
        return SAMPLE if self.path == SAMPLES["visits"].path else UPLOAD

    def step(self):
        moves = [self.page, self.back, self.app.reload]
        edits = [self.upload, self.sample, self.filter, self.model, self.split, self.bins]
        self.rng.choice(moves if self.history[-1] == "Learn" else moves + edits)()
        if self.history[-1] != "Learn":
            subject, where = self.app.subject, self.settings.get("where")
            model = self.settings.get("model", self.kind[0][0])
            assert subject.startswith(f"{self.path.name} · model: {model} · ")
            assert subject.endswith(f"filter: {where}") if where else "filter" not in subject

    def page(self, title=None):
        title = title or self.rng.choice(PAGES)
        if title != self.history[-1]:
            self.app.go_to(title)
            self.history.append(title)

    def back(self):
        if len(self.history) > 1:
            self.history.pop()
            path = self.app.back().page.url.removeprefix(f"{self.app.url}/").partition("?")[0]
            assert (path or "overview") == self.history[-1].lower()

    def upload(self):
        number = self.rng.randrange(3)
        self.path = self.saved(f"month-{number}.csv", visits(number, 600))
        self.expected.setdefault(self.path, {})
        self.app.upload(self.path)

    def sample(self):
        self.path = SAMPLES["visits"].path
        self.app.choose("Data", SAMPLES["visits"].title)

    def model(self):
        self.settings["model"] = self.rng.choice(self.kind[0])
        self.app.choose("Model", self.settings["model"])

    def bins(self):
        self.settings["bins"] = self.settings.get("bins", 15) + 1
        self.app.step_bins("ArrowRight")

    def filter(self):
        if self.settings.pop("where", None):
            menu = self.app.press("Filter").page.get_by_test_id("stPopoverBody")
            menu.get_by_role("button", name="Clear all").first.click()
            self.app.settle().page.get_by_text("Keep rows by").click()
            self.app.close_menu()
        else:
            column, value = self.kind[1], self.rng.choice(self.kind[2])
            self.settings["where"] = f"{column} = {value}"
            self.app.filter_by(column, value)

    def split(self):
        self.page("Recalibrate")
        self.settings["split"] = None if self.settings.get("split") else "folds"
        name = "Folds" if self.settings["split"] else "Automatic"
        self.app.press("Options").page.get_by_text(name, exact=True).click()
        self.app.settle().close_menu()

    def check(self, capsys):
        self.page("Bins")
        on_page = self.app.figure("ECE")
        analysis = self.saved("analysis.json", self.app.saved_analysis().decode())
        kept = json.loads(analysis.read_text())
        assert kept["bins"] == self.settings.get("bins", 15)
        assert kept.get("split") == self.settings.get("split")
        self.page("Report")
        downloaded = json.loads(self.app.download(self.app.main.get_by_role("button", name="JSON")))
        assert bool(re.search("--split.folds", downloaded["command"])) == ("split" in kept)

        assert main(["evaluate", str(self.path), "--analysis", str(analysis), "--json"]) == 0
        models = json.loads(capsys.readouterr().out)["models"]
        assert downloaded["models"] == models
        (chosen,) = (model for model in models if model["name"] == kept["model"])
        assert on_page == measure_value("ece", chosen["metrics"]["ece"]["value"])


def test_the_page_its_downloads_and_the_command_agree(new_visitor, saved, capsys):
    walk = Walk(new_visitor().open("?data=visits"), saved)
    for done in range(1, N_ACTIONS + 1):
        walk.step()
        if done % CHECK_EVERY == 0 or done == N_ACTIONS:
            walk.check(capsys)
