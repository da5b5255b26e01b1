// Package files reads, walks, locks and writes the file system, within mcpvet's limits and with errors that name the path.
package files
