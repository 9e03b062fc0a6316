"""The length of the longest URL in each province: ./run.sh examples/longest_url.py logs/

These are ordinary Pydoop classes. The mapper gets a line at a time.
`split` and `locate` are the kernel's own parser and IP look-up.
"""

from pydoop.mapreduce import api

from pydoop_jobs import locate, split

URL, IP = 1, 13


class Mapper(api.Mapper):
    def map(self, context):
        fields = split(context.value)
        if len(fields) <= IP:
            context.increment_counter(context.get_counter("Longest URL", "short lines"), 1)
        elif fields[URL]:
            _, province, _, _ = locate(fields[IP])
            context.emit(province, len(fields[URL]))


class Combiner(api.Combiner):
    def reduce(self, context):
        context.emit(context.key, max(context.values))


class Reducer(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, max(context.values))
