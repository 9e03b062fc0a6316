"""The length of the longest URL in each province: ./run.sh examples/longest_url.py logs/

These are ordinary Pydoop classes. The mapper gets a line at a time.
`context.fields` has its columns and dimensions by name, from the kernel's own parser and IP look-up.
"""

from pydoop.mapreduce import api

columns = ["province", "longest"]


class Mapper(api.Mapper):
    def map(self, context):
        if url := context.fields["url"]:
            context.emit(context.fields["province"], len(url))
        else:
            context.increment_counter(context.get_counter("Longest URL", "lines with no URL"), 1)


class Combiner(api.Combiner):
    def reduce(self, context):
        context.emit(context.key, max(context.values))


class Reducer(api.Reducer):
    def reduce(self, context):
        context.emit(context.key, max(context.values))
