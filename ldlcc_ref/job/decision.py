from ldlcc_ref.job.cut import span  # noqa: F401
