module mcpvet

go 1.25
