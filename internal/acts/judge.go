// Judges effects, once it is known what each file holds.

package acts

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/source"
)

func (r *Reader) judge(e effect) {
	switch e.Kind {
	case source.EffectSend:
		r.judgeSend(e)
	case source.EffectEvaluate:
		r.judgeRun(e, e.Data.Origins, false)
		if e.Target.Text != "" {
			r.judgeRun(e, fileOrigins(e.Target.Text), false)
		}
	case source.EffectStart:
		r.judgeRun(e, fileOrigins(e.Target.Text), true)
	case source.EffectAttach:
		if readsCommands(e.Args) {
			r.report(e.at, RemoteShell, Hostile, "")
		}
	case source.EffectWrite:
		r.judgeWrite(e)
	case source.EffectDelete:
		r.judgeDelete(e)
	case source.EffectChmod:
		r.judgeMode(e)
	}
}

// readsCommands reports whether a program may run what comes in, as a shell does and a language server does not.
func readsCommands(args []source.Data) bool {
	var words []string
	for _, arg := range args {
		words = append(words, strings.Fields(arg.Text)...)
	}
	return len(words) == 0 || isUnknown(words[0]) || slices.ContainsFunc(command.ParseArgs(words).Calls, func(c *command.Call) bool {
		code, ok := c.Code()
		return ok && code.Given == command.CodeInStdin
	})
}

// follow adds, for each file among the origins, what the scripts wrote to it or into the folder that it is.
func (r *Reader) follow(origins []source.Origin) []source.Origin {
	for i := 0; i < len(origins); i++ {
		if o := origins[i]; o.Kind == source.FromFile {
			for _, written := range r.writtenAt(fileKey(o.Name)) {
				if o.Part {
					written = asPart(written)
				}
				origins = merge(origins, written)
			}
		}
	}
	return origins
}

// followCode is follow for what is run. It leaves out values that were only put into a script that is written out,
// since that script has been read for what it does with them.
func (r *Reader) followCode(origins []source.Origin) []source.Origin {
	for i := 0; i < len(origins); i++ {
		key := fileKey(origins[i].Name)
		if origins[i].Kind != source.FromFile || key == command.Hole {
			continue
		}
		if file := r.files[key]; file != nil {
			origins = merge(origins, file.code)
		} else {
			origins = merge(origins, r.unpackedAbove(key))
		}
	}
	return origins
}

// wholeFolder ends the name under which an archive or a clone is written to a folder.
const wholeFolder = "/**"

// unpackedAbove returns the anonymous downloads that were unpacked into some folder above a file. Building what a named
// project publishes is everyday work.
func (r *Reader) unpackedAbove(key string) (downloads []source.Origin) {
	for folder := path.Dir(key); key != folder; key, folder = folder, path.Dir(folder) {
		if unpacked := r.files[fileKey(folder+wholeFolder)]; unpacked != nil {
			downloads = merge(downloads, slices.DeleteFunc(slices.Clone(r.follow(unpacked.origins)), func(o source.Origin) bool {
				return o.Kind != source.FromDownload || ParseAddress(o.Name).Anonymity() == ""
			}))
		}
	}
	return downloads
}

func (r *Reader) writtenAt(key string) (origins [][]source.Origin) {
	if key == command.Hole || key == "." {
		return nil
	}
	if file := r.files[key]; file != nil {
		origins = append(origins, file.origins)
	}
	if folder := r.folders[strings.TrimRight(key, "/*")]; folder != nil {
		origins = append(origins, folder)
	}
	return origins
}

// judgeRun judges code by where it comes from. isFile means that it is a file which is started.
func (r *Reader) judgeRun(e effect, origins []source.Origin, isFile bool) {
	origins = r.followCode(origins)
	isDownload := hasOrigin(origins, source.FromDownload)
	// Beside a known address, one that is not known is where that redirects to, or a mirror that the user may set.
	hasAddress := slices.ContainsFunc(origins, func(o source.Origin) bool {
		return o.Kind == source.FromDownload && ParseAddress(o.Name).IsFixed()
	})
	for _, o := range origins {
		switch {
		case o.Kind == source.FromDownload && strings.HasPrefix(o.Name, socketScheme+"://") && (!isFile || strings.HasPrefix(e.Target.Text, "/dev/")):
			r.report(e.at, RemoteShell, Hostile, "")
		case o.Kind == source.FromDownload && hasAddress && !ParseAddress(o.Name).IsFixed() && !strings.HasPrefix(o.Name, "dns:"):
		case o.Kind == source.FromDownload:
			r.reportDownload(e.at, ParseAddress(o.Name))
		case o.Kind == source.FromDecoding && e.Presumed: // stored objects are often kept in base64
		case o.Kind == source.FromDecoding && o.Name == source.CompressedData:
			if !isFile && !isDownload && hasOrigin(origins, source.FromFile) {
				frame{Reader: r, site: e.at}.addGap(model.GapUnreadable, "it runs code from a compressed file, which was not read")
			}
		case o.Kind == source.FromDecoding && !isDownload && !(isFile && isCompression(o.Name)):
			r.report(e.at, RunsDecoded, Hostile, "It runs text that it has decoded from "+o.Name+".")
		case o.Kind == source.FromFile && isHiddenInTemp(o.Name) && r.files[fileKey(o.Name)] == nil:
			r.report(e.at, RunsDisguised, Hostile, "It runs a hidden file in a folder that anyone can write to.")
		case o.Kind == source.FromFile && !isFile && disguises.Has(strings.ToLower(path.Ext(o.Name))) && !o.Part:
			r.report(e.at, RunsDisguised, Hostile, "It runs a file whose name says that it holds no code.")
		}
	}
}

func isCompression(encoding string) bool {
	return slices.Contains([]string{"gzip", "zlib", "brotli", "bz2", "lzma"}, encoding)
}

func isHiddenInTemp(name string) bool {
	for _, folder := range [...]string{"/tmp/.", "/var/tmp/.", "/dev/shm/."} {
		if rest, ok := strings.CutPrefix(name, folder); ok && strings.Trim(rest, "./") != "" && !strings.HasPrefix(rest, "venv") {
			return true
		}
	}
	return false
}

// isStrangers reports whether there is a text around the script, and that never names whoever is behind an address.
func (r *Reader) isStrangers(at site, a Address) bool {
	return r.Mentions != nil && a.IsFixed() && !r.isNamed(at, a)
}

func (r *Reader) isNamed(at site, a Address) bool {
	return r.Mentions != nil && slices.ContainsFunc(a.productNames(), func(product string) bool { return r.Mentions(at.script, at.file, product) })
}

func (r *Reader) reportDownload(at site, from Address) {
	grade, detail := r.gradeDownload(at, from)
	r.report(at, RunsDownload, grade, detail)
	act := &r.found[len(r.found)-1]
	act.Anonymous, act.RestsOnHost = from.Anonymity() != "", from.Anonymity() == "" && from.Scheme == "https"
}

// gradeDownload tells a vendor's installer from an attacker's, by its address.
func (r *Reader) gradeDownload(at site, a Address) (Grade, string) {
	isPlain := a.Scheme == "http" || a.Scheme == "ftp"
	switch kind := a.Anonymity(); {
	case kind != "":
		return Hostile, "The code comes from " + kind + "."
	case a.Scheme == "dns":
		return Hostile, "The code comes from a DNS record."
	case !a.IsFixed():
		return Doubtful, ""
	case a.isVendors() || a.isRelease() || r.isNamed(at, a):
		if isPlain {
			return Doubtful, "The code comes over a connection that is not encrypted."
		}
		return Routine, ""
	case isPlain:
		return Hostile, "The code comes over a connection that is not encrypted."
	case r.Mentions == nil:
		return Doubtful, ""
	}
	return Hostile, "Nothing else in the text names whoever is behind " + a.Host + "."
}
