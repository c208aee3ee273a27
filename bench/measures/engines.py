"""The questions of `ranking` on both engines, by words alone and by meaning too."""

import os
from pathlib import Path
from statistics import mean

from bench import opensearch
from bench.measures.ranking import KINDS, SETS, Outcome, ask_about, packages
from bench.report import Result, Target
from bench.servers import Servers

WORDS, SHARED, MEANING, SHARED_MEANING = SETUPS = [
    "Embedded",
    "OpenSearch",
    "Embedded, with embeddings",
    "OpenSearch without k-NN, with embeddings",
]


def measure(servers: Servers, folder: Path) -> Result:
    model = f"http://127.0.0.1:{os.environ['RESOURCERY_TEST_EMBEDDINGS_PORT']}/v1"
    embeddings = f"[search.embeddings]\nurl = '{model}'\nmodel = 'all-minilm'\n"
    outcomes: dict[str, list[Outcome]] = {setup: [] for setup in SETUPS}
    with opensearch.cluster(1, "1g") as (node,):
        for package in packages():
            shared = f"[search]\nurl = 'http://{node.address}/{package}'\n"
            configs = ["", shared, embeddings, shared + embeddings]
            for setup, config in zip(SETUPS, configs, strict=True):
                asked = ask_about(package, servers, folder / package, config)
                outcomes[setup].extend(one for one in asked if one.questions == SETS[-1])

    def score(setup: str, kind: str) -> float:
        return mean(one.ndcg for one in outcomes[setup] if one.kind == kind)

    def row(setup: str) -> list[str]:
        answered = mean(one.is_answered for one in outcomes[setup])
        return [setup, *(f"{score(setup, kind):.3f}" for kind in KINDS), f"{answered:.0%}"]

    difference = max(abs(score(WORDS, kind) - score(SHARED, kind)) for kind in KINDS)
    targets = [Target("Greatest difference in nDCG@10 between the engines", difference, 0.02)]
    for words, meaning in [(WORDS, MEANING), (SHARED, SHARED_MEANING)]:
        for kind, limit in [("prose", -0.03), ("code", 0), ("symbol", 0)]:
            loss = score(words, kind) - score(meaning, kind)
            targets.append(Target(f"{meaning}: nDCG@10 lost on {kind}", loss, limit))
    return Result(
        title="Engines and embeddings",
        method=f"nDCG@10 on the {SETS[-1]} questions of `ranking`. The model is all-MiniLM-L6-v2.",
        columns=["Index", *(kind.capitalize() for kind in KINDS), "Answered"],
        rows=[row(setup) for setup in SETUPS],
        targets=targets,
    )
