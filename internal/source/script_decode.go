// This file models the calls with which a script hides a text: encodings, character codes and reversal.

package source

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

var decodingModels = []libraryFunction{
	{inAny, "atob b64decode urlsafe_b64decode standard_b64decode decodebytes a2b_base64", decodes("base64")},
	{inPython, "b32decode", decodes("base32")},
	{inPython, "b85decode a85decode", decodes("base85")},
	{inPython, "fromhex unhexlify a2b_hex b16decode", decodes("hex")},
	{inAny, "decompress inflateSync inflateRawSync gunzipSync unzipSync brotliDecompressSync", decodes("compression")},
	{inAny, "decrypt createDecipheriv createDecipher", decodes("encryption")},
	{inAny, "from Buffer decode", func(c *libraryCall) *value { // Buffer.from(x, "hex"), codecs.decode(x, "rot13")
		encoding := strings.NewReplacer("_", "", "-", "", "url", "").Replace(strings.ToLower(c.arg(1).bestText()))
		if hasWord("base64 hex rot13 zlib", encoding) {
			return c.in.decode(c.invocation, c.arg(0), encoding)
		} else if c.name != "decode" && c.owner() != "Array" {
			return decodeCharacterCodes(c)
		}
		return nil
	}},
	{inAny, "chr fromCharCode fromCodePoint bytes bytearray", decodeCharacterCodes},

	{inAny, "split", splitKnownText},
	{inJavaScript, "reverse", onList(func(c *libraryCall) *value {
		items := slices.Clone(c.in.elements(c.subject))
		slices.Reverse(items)
		return listOf(items...)
	})},
}

func decodes(encoding string) callModel {
	return func(c *libraryCall) *value { return c.in.decode(c.invocation, c.arg(0), encoding) }
}

// CompressedData names the decoding of something compressed that does not stand in the script, and so hides nothing in it.
const CompressedData = "compressed data"

// decode returns the decoded text if the encoded one is known. Either way the result keeps its subject's origins.
func (in *interpreter) decode(c *invocation, encoded *value, encoding string) *value {
	result := &value{kind: kindText, text: hole}
	content, known := encoded.spelled()
	name := encoding
	if !known && encoding == "compression" {
		name = CompressedData
	}
	result.taints = joinTaints(in.deepTaints(encoded), in.taintFrom(FromDecoding, name, c.at))
	if known {
		if decoded, err := decodeBytes(textToBytes(content), encoding); err == nil {
			result.text = bytesToText(decoded)
			in.steps += len(decoded) / bytesPerStep
		}
	}
	return result
}

// taintsInAddress returns the taints of a text that is added to another. What follows the host of a URL is data for that
// host, so an encoding there hides no address.
func taintsInAddress(before string, added []taint) []taint {
	isDecoded := func(t taint) bool { return t.origin.outside.Kind == FromDecoding }
	if !slices.ContainsFunc(added, isDecoded) || !wholeHost().MatchString(before) {
		return added
	}
	return slices.DeleteFunc(slices.Clone(added), isDecoded)
}

var wholeHost = text.LazyRegexp(`^https?://[^/?\s]+[/?]`)

func decodeBytes(encoded []byte, encoding string) ([]byte, error) {
	switch encoding {
	case "base64":
		plain := strings.NewReplacer("-", "+", "_", "/", "=", "", " ", "").Replace(string(encoded))
		return base64.RawStdEncoding.DecodeString(plain)
	case "hex":
		return hex.DecodeString(strings.ReplaceAll(string(encoded), " ", ""))
	case "rot13":
		return bytes.Map(rot13, encoded), nil
	}
	var r io.Reader
	r, err := zlib.NewReader(bytes.NewReader(encoded))
	if err != nil {
		r, err = gzip.NewReader(bytes.NewReader(encoded))
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(r, limits.SourceTextBytes))
}

func rot13(r rune) rune {
	for _, first := range "aA" {
		if first <= r && r < first+26 {
			return first + (r-first+13)%26
		}
	}
	return r
}

// bytesToText gives binary data a character for each byte, so that no byte is taken for a hole.
func bytesToText(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	characters := make([]rune, len(data))
	for i, b := range data {
		characters[i] = rune(b)
	}
	return string(characters)
}

func textToBytes(content string) (data []byte) {
	for _, r := range content {
		data = append(data, byte(r))
	}
	return data
}

// decodeCharacterCodes models the making of a text from numbers. Only chr and its like count if those are not known.
func decodeCharacterCodes(c *libraryCall) *value {
	takesAnything := c.name != "chr" && !strings.HasPrefix(c.name, "fromC")
	if len(c.args) == 0 || takesAnything && c.arg(0).kind != kindList {
		return nil
	}
	var decoded strings.Builder
	codes := c.in.flattened(positional(c.args), false)
	for _, code := range codes.heap.items {
		if number, err := strconv.ParseInt(code.text, 0, 32); err == nil && code.kind == kindScalar {
			decoded.WriteRune(rune(number))
		} else {
			decoded.WriteString(hole)
		}
	}
	result := &value{kind: kindText, text: decoded.String(), taints: c.in.deepTaints(codes)}
	if isLayout := len(result.text) == 1 && strings.Contains("\n\r\t\"'`\\\x00\x1b", result.text); !isLayout {
		result.taints = joinTaints(result.taints, c.in.taintFrom(FromDecoding, "character codes", c.at))
	}
	return result
}

// splitKnownText splits a text that is known in full, as code does to make a command's arguments or to reverse it.
func splitKnownText(c *libraryCall) *value {
	const maxPieces = 4 << 10
	content, known := c.subject.spelled()
	separator, isPlain := c.other().spelled()
	var pieces []string
	switch {
	case c.owner() == "shlex" && c.subject.kind == kindText:
		return c.subject // as a command it reads the same
	case !known || len(content) > maxPieces || c.isStatic():
		return nil
	case len(c.rest) == 0:
		pieces = strings.Fields(content)
	case isPlain && len(c.rest) == 1:
		pieces = strings.Split(content, separator)
	default:
		return nil
	}
	list := listOf()
	for _, piece := range pieces {
		list.heap.items = append(list.heap.items, c.subject.withText(piece))
	}
	c.in.steps += len(pieces)
	return list
}

func reversedText(v *value) *value {
	content, known := v.spelled()
	if !known {
		return nil
	}
	characters := []rune(content)
	slices.Reverse(characters)
	return v.withText(string(characters))
}
