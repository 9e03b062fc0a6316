"""How many people searched for each word: ./run.sh examples/searchers.py logs/"""

from pydoop_jobs import Job, distinct

job = Job(
    "searchers",
    by=["internal_keyword"],
    measure=distinct("guid", "people"),
    requires=["internal_keyword"],
    top=20,
)
