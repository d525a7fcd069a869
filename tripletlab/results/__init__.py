"""The fields of ``results.json``, as types: the analysis writes them and the report reads them.

Results are dictionaries of JSON values, so ``results["scale"]["values"]`` works on what `analyze`
returns and on the file alike. What does not apply is None. A stimulus's index counts from 0 along
``labels``.
"""
