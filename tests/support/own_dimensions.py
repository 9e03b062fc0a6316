"""Functions that a user might make dimensions of. They are left plain, for the reference to call."""


def channel(host):
    if host is None:
        return "direct"
    return {"example.com": "own", "www.example.com": "own", "example.org": None}.get(host, "其他")


def depth(path):
    return path and path.count("/")


def weekend(day):
    return day and ("yes" if day[-2:] in ("20", "21") else "no")


def untidy(term):
    """What it returns must be read as any logged value is."""
    return [f" {term} ", f"{term}\t|\n", "", "null"][len(term or "") % 4]


SOURCES = {channel: "referer_host", depth: "path", weekend: "day", untidy: "param:q"}
FUNCTIONS = {function.__name__: function for function in SOURCES}
