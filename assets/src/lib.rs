//! Tierra's glTF importer.
