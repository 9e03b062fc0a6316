"""The page's words, in English and Chinese."""

LANGUAGES = ("en", "zh")

_LABELS = {
    "html_lang": ("en", "zh-Hans"),
    "title": ("Site traffic report", "网站流量报告"),
    "span": ("{first} to {last}", "{first} 至 {last}"),
    "timezone": ("Time zone: {zone}", "时区：{zone}"),
    "filters": ("Only views matching", "筛选条件"),
    "from": ("from {day}", "{day} 起"),
    "to": ("up to {day}", "截至 {day}"),
    "headline": ("Headline figures", "核心指标"),
    # Measures
    "views": ("Views", "浏览量"),
    "visitors": ("Visitors", "访客数"),
    "visits": ("Visits", "访问次数"),
    "addresses": ("IP addresses", "独立 IP 数"),
    "bounce_rate": ("Bounce rate", "跳出率"),
    "mean_visit_seconds": ("Average visit", "平均访问时长"),
    "share": ("Share", "占比"),
    "views_hint": ("pages opened", "页面被打开的次数"),
    "visitors_hint": ("each counted once", "全时段去重"),
    "visits_hint": ("distinct sessions", "不重复的会话"),
    "addresses_hint": ("each counted once", "全时段去重"),
    "bounce_rate_hint": ("visits with one view", "只浏览一页的访问"),
    "mean_visit_seconds_hint": ("first view to last", "首次至末次浏览"),
    "seconds": ("{s}s", "{s}秒"),
    "minutes": ("{m}m {s:02}s", "{m}分{s:02}秒"),
    "hours": ("{h:,}h {m:02}m", "{h:,}小时{m:02}分"),
    # Sections and their tables
    "traffic": ("Traffic", "流量趋势"),
    "by_day": ("Views and visitors by day", "每日浏览量与访客数"),
    "by_hour": ("Views and visitors by hour", "每小时浏览量与访客数"),
    "engagement": ("Bounce rate and visit length", "跳出率与访问时长"),
    "bounce_rate_by_day": ("Bounce rate by day", "每日跳出率"),
    "mean_visit_seconds_by_day": ("Average visit by day, in seconds", "每日平均访问时长（秒）"),
    "visits_by_day": ("Visits by day", "每日访问"),
    "places": ("Where visitors are", "地域分布"),
    "provinces": ("Provinces", "省份"),
    "cities": ("Cities", "城市"),
    "content": ("What they look at and search for", "页面与搜索"),
    "pages": ("Top pages", "热门页面"),
    "search_words": ("Search words", "站内搜索词"),
    "sources": ("How they arrive", "来源与平台"),
    "referers": ("Referring sites", "来源网站"),
    "platforms": ("Platforms", "平台"),
    "day": ("Day", "日期"),
    "hour": ("Hour", "小时"),
    "province": ("Province", "省份"),
    "city": ("City", "城市"),
    "path": ("Page", "页面"),
    "referer_host": ("Site", "网站"),
    "internal_keyword": ("Search word", "搜索词"),
    "platform": ("Platform", "平台"),
    "unknown": ("Unknown", "未知"),
    "direct": ("Direct (no referrer)", "直接访问（无来源）"),
    "no_address": ("No address logged", "未记录 IP"),
    "no_time": ("No time logged", "未记录时间"),
    "nothing": ("Nothing was counted.", "没有数据。"),
    # Notes
    "show_all": ("Show all {count} rows", "显示全部 {count} 行"),
    "show_more": ("Show more", "显示更多"),
    "show_fewer": ("Show fewer", "收起"),
    "printed_rows": ("{shown} of {count} rows.", "共 {count} 行，此处列出 {shown} 行。"),
    "chart_cut": (
        "Views outside the chart’s range, or with no time: {count}.",
        "另有 {count} 次浏览不在图示范围内或未记录时间。",
    ),
    "latest_rows": (
        "Of {count} rows, this lists the latest {shown} or, when sorted, the first {sorted} of them all. "
        "report.json has every row.",
        "共 {count} 行，此处列出最近 {shown} 行；按其他方式排序时，列出全部数据中的前 {sorted} 行。"
        "完整数据见 report.json。",
    ),
    "top_rows": ("Only the top {shown} are listed.", "仅列出前 {shown} 项。"),
    "values_cut": (
        "Values ending in … are cut at {length} characters; report.json has them whole.",
        "以 … 结尾的值只显示前 {length} 个字符；完整内容见 report.json。",
    ),
    "distinct": (
        "A visitor can count in several rows, so visitors do not add up.",
        "同一访客可能计入多行，因此访客数不能相加。",
    ),
    "visits_note": (
        "A visit that runs past midnight counts in each day here, and once in the headline figures.",
        "跨过午夜的访问在此按天分别计算，在核心指标中只计一次。",
    ),
    # Line accounting
    "trust": ("How far to trust these figures", "数据可信度"),
    "lines": ("Log lines", "日志行数"),
    "lines_by_table": ("Log lines behind each table", "各表所用的日志行"),
    "outcome": ("Outcome", "处理结果"),
    "count": ("Lines", "行数"),
    "table": ("Table", "表"),
    "read": ("Read", "读取"),
    "counted": ("Counted", "计入"),
    "filtered": ("Filtered out", "已过滤"),
    "blank_or_header": ("Blank or header", "空行或表头"),
    "rejected": ("Rejected", "已拒绝"),
    "rejected_for": ("Rejected: {reason}", "已拒绝：{reason}"),
    "other_reasons": ("other reasons", "其他原因"),
    "lines_note": (
        "A filtered line is well formed but not wanted; a rejected line could not be understood.",
        "“已过滤”指格式正确但不在统计范围内的行；“已拒绝”指无法解析的行。",
    ),
    "lines_summary": (
        "Log lines read: {read}. Counted: {counted}. Rejected: {rejected}.",
        "读取日志 {read} 行，计入 {counted}，拒绝 {rejected}。",
    ),
    "visits_total": ("Visits", "访问次数"),
    "visit_summary": ("Bounces and visit length", "跳出与访问时长"),
    "views_by_day": ("Views by day", "每日浏览量"),
    "visitors_by_day": ("Visitors by day", "每日访客数"),
    "views_by_hour": ("Views by hour", "每小时浏览量"),
    "visitors_by_hour": ("Visitors by hour", "每小时访客数"),
    "inputs": ("Input", "输入"),
    "input_size": ("Files: {files}. Bytes: {bytes}.", "{files} 个文件，共 {bytes} 字节。"),
    "more": ("and {count} more", "另有 {count} 项"),
    "footer": (
        "Made by pydoop-jobs. Times are as logged, unless a time zone is named.",
        "由 pydoop-jobs 生成。除注明时区外，时间均为日志原始时间。",
    ),
}

# The scan gives its reasons in English; one that is not listed here is shown as given.
_CHINESE_REASONS = {
    "too few fields": "字段不足",
    "too many fields": "字段过多",
    "impossible time": "时间无效",
    "not a number": "不是数字",
    "wrong shape": "格式不符",
}


def labels_for(lang: str) -> dict[str, str]:
    if lang not in LANGUAGES:
        raise ValueError(f"no labels for language {lang!r}; choose from {', '.join(LANGUAGES)}")
    column = LANGUAGES.index(lang)
    labels = {name: texts[column] for name, texts in _LABELS.items()}
    return labels | _CHINESE_REASONS if lang == "zh" else labels
