//! Tierra's thread pool, job graph, frame arenas and ordered queues.
