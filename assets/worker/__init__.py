"""The process in which saltscope runs a trusted tree's Python. It needs only the standard library.

The engine (src/site/python) and the worker take turns at sending one line of JSON over a socket:

- The engine sends a job, `{"do": ...}`, and the worker ends it with an outcome, `{"done": ...}`.
- Meanwhile the worker may send questions, `{"ask": ...}`. Before it answers one, the engine may send another job.

A session is one render. Its lists, mappings and handles are shared by both sides until the next one starts,
or until the worker releases them.

A run for one minion waits for the worker to start, so a slow import that few jobs need is made where it is used.
"""
