"""Records kept for good: Parquet files under a manifest, in a folder or a zip. See docs/archive-format.md."""
