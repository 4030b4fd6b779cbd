"""What the pages share: set-up, links, literal text, tables, charts and pickers."""
