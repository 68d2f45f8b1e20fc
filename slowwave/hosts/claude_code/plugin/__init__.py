"""The plugin, which is a marketplace of one as well."""
