"""Every figure of a log from one scan, and the page that shows them."""
