"""Visitors by marketing channel: ./run.sh examples/channels.py logs/"""

from pydoop_jobs import Job, dimension

SEARCH_ENGINES = {"baidu", "sogou", "so", "bing", "google"}
SOCIAL = {"weibo", "qq", "douban", "renren"}


@dimension("referer_host")
def channel(host):
    if host is None:
        return "direct"
    words = set(host.split("."))
    return "search" if words & SEARCH_ENGINES else "social" if words & SOCIAL else "link"


job = Job("channels", by=[channel], measure="uv")
