"""Write answers.json by running R's cluster package, which needs Rscript.

PYTHONPATH=tests/support python tests/against_r/record.py
"""

import json
import subprocess
from pathlib import Path

from r_cases import K_MIXED, METRICS, MIXED, POINTS

# What to record of pam on the dissimilarities d. Indices start at 0.
PAM = {
    "start_loss": "fit$objective[['build']] * nrow(x)",
    "medoid_of_row": "fit$id.med[fit$clustering] - 1",
    "loss": "fit$objective[['swap']] * nrow(x)",
    "silhouette": "if (k > 1) fit$silinfo$avg.width",
}
DAISY = """
x[[4]] <- factor(x[[4]]); x[[5]] <- ordered(x[[5]])
types <- list(logratio = 2, ordratio = 3, symm = 6, asymm = 7:8)
d <- daisy(x, "gower", type = types, weights = c(%s))
"""


def rscript(program, text=""):
    return subprocess.check_output(["Rscript", "-e", program], input=text, text=True)


def ask(rows, k, preparation, questions):
    lines = ["library(cluster); x <- read.table(file('stdin'))", preparation]
    lines.append(f"k <- {k}; fit <- pam(d, k)")
    lines += [f"cat(sprintf('%.15g', {each}), '\\n')" for each in questions.values()]
    table = "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()).replace("nan", "NA")
    replies = rscript("\n".join(lines), table).splitlines()
    values = [list(map(json.loads, reply.split())) for reply in replies]
    return dict(zip(questions, values, strict=True))


answers = {"cluster's version": rscript("cat(format(packageVersion('cluster')))")}
for name, (rows, ks) in POINTS.items():
    for metric in METRICS:
        for k in ks:
            answers[f"{name}, {metric}, {k}"] = ask(rows, k, f"d <- dist(x, '{metric}')", PAM)
for name, (rows, _, weights) in MIXED.items():
    daisy = DAISY % ", ".join(map(str, weights))
    answers[name] = ask(rows, K_MIXED, daisy, PAM | {"distances": "as.vector(d)"})

entries = (
    f"{json.dumps(key)}: {json.dumps(value, separators=',:')}" for key, value in answers.items()
)
Path(__file__).with_name("answers.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
