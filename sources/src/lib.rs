//! Sources: a Kubernetes object in, the records that it asks for out.
