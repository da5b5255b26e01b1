// Package redact keeps credentials out of everything that mcpvet shows or stores.
//
// [FindSecrets] knows credentials by their shape. A [PrivateText] marks the secret parts of a command, a URL or a
// value, and a [Redactor] masks both those and the values that it was told. Masking changes what is shown, never what
// is judged or compared.
package redact
