// Package config reads the files in which MCP clients list their servers, and
// judges each entry by what it would start or call. It starts and contacts nothing.
//
// A caller takes three steps:
//
//  1. An [Inventory] gathers files: those that the user named, text that is in no
//     file, or all that the clients of a [Host] would read. [Inventory.Finish] returns
//     an [Entry] for each server, and a gap for whatever could not be read.
//  2. [AuditEntry] applies the rules of [Check] to one entry. The [Audit] holds what
//     was seen, the packages that the entry launches and the credentials written in it.
//  3. If the server is then to be scanned, an [Expander] fills in its variables as its
//     own client would, and gives the endpoint.
//
// What differs between clients (their paths, tables and syntax of variables) is
// listed in clients.go.
package config
