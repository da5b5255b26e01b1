// This file lists the sinks of each language: the library calls that tainted text should not reach unchecked.

package source

import (
	"slices"
	"strings"
	"sync"

	"mcpvet/internal/text"
)

// A sinkKind says what a library call does with its argument.
type sinkKind uint8

const (
	sinkShell   sinkKind = iota // a command line
	sinkProgram                 // a program and its arguments, or a command line if a shell is asked for
	sinkGit                     // arguments of the git subcommand that the method is named for
	sinkCode
	sinkRead
	sinkWrite
	sinkOpen    // reads or writes, as its mode says
	sinkCopy    // reads its first path and writes its second
	sinkMove    // changes both of its paths
	sinkCapture // writes the file that its path option names
	sinkInput   // writes to a program's standard input, which a shell reads as commands
	sinkRequest
	sinkQuery
	sinkDecode

	// These are only in [scriptSinks].
	sinkPrint
	sinkLookUp  // asks DNS for a name
	sinkConnect // makes a socket or another connection
	sinkUpload  // stores data in a bucket
	sinkAttach  // makes a descriptor the process's own input or output
	sinkArchive // packs a folder into a file
	sinkLoad    // runs the code in a file
)

// A sink describes some library calls.
type sink struct {
	kind     sinkKind
	owners   string // the modules or types, one of which the callee comes from; "-" is none, "*" any
	names    string
	position int // of the argument that matters; onReceiver for the value that the method is called on
}

const onReceiver = -1

// sinkKeywords name the argument that matters, where a language has named arguments.
var sinkKeywords = []string{
	"args", "cmd", "command", "file", "path", "src", "url", "query", "sql", "statement", "filename",
	"filepath_or_buffer",
}

const (
	jsFiles   = "fs fs-extra graceful-fs Deno Bun"
	jsClients = "axios got ky superagent needle undici http https"
	pyClients = "requests httpx aiohttp urllib3 curl_cffi"
)

var sinks = [langCount][]sink{
	langJavaScript: {
		{sinkShell, "child_process shelljs", "exec execSync", 0},
		{sinkShell, "ssh2 node-ssh", "exec execCommand", 0},
		{sinkProgram, "child_process Bun", "spawn spawnSync execFile execFileSync fork", 0},
		{sinkProgram, "execa cross-spawn node-pty tinyexec", `execa execaSync execaCommand execaCommandSync
			cross-spawn spawn sync x`, 0},
		{sinkGit, "simple-git", "raw clone checkout diff show log fetch pull push", 0},
		{sinkCode, "-", "eval", 0},
		{sinkCode, "-", "Function AsyncFunction", lastArgument},
		{sinkCode, "vm", "runInContext runInNewContext runInThisContext Script compileFunction", 0},
		{sinkCode, "page frame", "evaluate evaluateHandle", 0},
		{sinkCode, "run-applescript applescript", "runAppleScript runAppleScriptSync execString", 0},
		{sinkRead, "xlsx exceljs", "readFile", 0},
		{sinkWrite, "sharp exceljs", "toFile writeFile", 0},
		{sinkRead, jsFiles, `readFile readFileSync createReadStream readdir readdirSync opendir readJson readJSON
			readTextFile file`, 0},
		{sinkWrite, jsFiles, `writeFile writeFileSync appendFile appendFileSync createWriteStream unlink unlinkSync
			rm rmSync rmdir rmdirSync mkdir mkdirSync truncate chmod chmodSync remove outputFile writeJson ensureDir
			ensureDirSync ensureFile emptyDir removeSync outputFileSync outputJson writeJSON writeJsonSync
			writeTextFile`, 0},
		{sinkOpen, jsFiles, "open openSync", 0},
		{sinkCopy, jsFiles, "copyFile copyFileSync cp cpSync copy", 0},
		{sinkMove, jsFiles, "rename renameSync move symlink symlinkSync", 0},
		{sinkRequest, "- globalThis undici node-fetch cross-fetch", "fetch node-fetch cross-fetch", 0},
		{sinkRequest, jsClients, "get post put patch delete head request axios got ky", 0},
		{sinkRequest, "*", "goto", 0},
		{sinkCapture, "*", "screenshot pdf", 0},
		{sinkInput, "stdin", "write end", 0},
		{sinkQuery, "*", `query execute exec run all get each prepare raw unsafe $queryRawUnsafe $executeRawUnsafe
			executeQuery`, 0},
		{sinkDecode, "node-serialize serialize-to-js funcster", "unserialize deserialize deepDeserialize", 0},
	},
	langPython: {
		{sinkShell, "os", "system popen", 0},
		{sinkShell, "subprocess asyncio", "getoutput getstatusoutput create_subprocess_shell", 0},
		{sinkShell, "paramiko asyncssh fabric", "exec_command run sudo", 0},
		{sinkProgram, "subprocess asyncio anyio os pexpect", `Popen call check_call check_output
			create_subprocess_exec run_process open_process execv execvp spawn`, 0},
		{sinkProgram, "subprocess", "run", 0},
		{sinkCode, "- builtins", "eval exec", 0},
		{sinkCode, "sympy pandas", "sympify parse_expr eval", 0},
		{sinkCode, "page driver", "evaluate execute_script", 0},
		{sinkCode, "jinja2 mako", "Template from_string", 0},
		{sinkOpen, "- io aiofiles codecs gzip os Image fitz tarfile anyio", "open open_file", 0},
		{sinkRead, "os glob", "listdir scandir walk glob iglob", 0},
		{sinkRead, "cv2 numpy pdfplumber pymupdf", "imread loadtxt open", 0},
		{sinkWrite, "cv2 numpy", "imwrite savetxt", 0},
		{sinkWrite, "git", "clone_from", 1},
		{sinkRead, "pandas openpyxl docx pptx pypdf PyPDF2 zipfile", `read_csv read_excel read_json read_parquet
			load_workbook Document Presentation PdfReader ZipFile`, 0},
		{sinkRead, "*", "read_text read_bytes iterdir rglob", onReceiver},
		{sinkOpen, "*", "open", onReceiver},
		{sinkWrite, "*", "write_text write_bytes unlink rmdir mkdir touch", onReceiver},
		{sinkWrite, "os shutil", "remove unlink rmdir mkdir makedirs rmtree chmod", 0},
		{sinkWrite, "*", "to_csv to_excel savefig extractall", 0},
		{sinkWrite, "openpyxl docx pptx PIL", "save", 0},
		{sinkCopy, "shutil", "copy copy2 copyfile copytree", 0},
		{sinkMove, "os shutil", "rename replace move symlink", 0},
		{sinkMove, "*", "rename", onPath},
		{sinkRequest, pyClients, "get post put patch delete head", 0},
		{sinkRequest, pyClients, "request stream", 1},
		{sinkRequest, "urllib", "urlopen urlretrieve", 0},
		{sinkRequest, "*", "goto", 0},
		{sinkCapture, "*", "screenshot pdf", 0},
		{sinkQuery, "*", `execute executemany executescript exec_driver_sql query sql fetch fetchrow fetchval
			read_sql read_sql_query raw command execute_query`, 0},
		{sinkDecode, "pickle cPickle dill cloudpickle marshal jsonpickle joblib pandas", `loads load decode
			Unpickler read_pickle`, 0},
		{sinkDecode, "yaml", "load load_all unsafe_load", 0},
	},
	langGo: {
		{sinkProgram, "exec", "Command", 0},
		{sinkProgram, "exec", "CommandContext", 1},
		{sinkShell, "ssh", "Run Start Output CombinedOutput", 0},
		{sinkCode, "chromedp", "Evaluate EvaluateAsDevTools", 0},
		{sinkCode, "goja otto interp gopher-lua", "RunString Run Eval DoString", 0},
		{sinkRead, "os ioutil filepath", "Open ReadFile ReadDir Walk WalkDir", 0},
		{sinkWrite, "os ioutil", "Create WriteFile Remove RemoveAll Mkdir MkdirAll Chmod Truncate", 0},
		{sinkOpen, "os", "OpenFile", 0},
		{sinkMove, "os", "Rename Symlink", 0},
		{sinkRequest, "http resty", "Get Post PostForm Head", 0},
		{sinkRequest, "http", "NewRequest", 1},
		{sinkRequest, "http", "NewRequestWithContext", 2},
		{sinkQuery, "*", `Query QueryRow Exec Prepare Raw Queryx QueryContext QueryRowContext ExecContext
			PrepareContext QueryxContext QueryRowx MustExec Select SelectContext Get GetContext`, firstText},
	},
	langJava: {
		{sinkProgram, "Runtime", "exec", 0},
		{sinkProgram, "- lang ProcessBuilder", "ProcessBuilder command", 0},
		{sinkCode, "ScriptEngine ScriptEngineManager GroovyShell SpelExpressionParser ExpressionParser", `eval
			evaluate parseExpression`, 0},
		{sinkRead, "Files", "readString readAllBytes readAllLines lines list walk newInputStream newBufferedReader", 0},
		{sinkWrite, "Files", `write writeString delete deleteIfExists createFile createDirectory createDirectories
			newOutputStream newBufferedWriter`, 0},
		{sinkRead, "*", "FileInputStream FileReader RandomAccessFile", 0},
		{sinkWrite, "*", "FileOutputStream FileWriter", 0},
		{sinkRead, "*", "listFiles", onPath},
		{sinkWrite, "*", "delete createNewFile mkdir mkdirs", onPath},
		{sinkRead, "FileUtils", "readFileToString readFileToByteArray readLines", 0},
		{sinkWrite, "FileUtils", "writeStringToFile writeByteArrayToFile deleteDirectory forceDelete", 0},
		{sinkCopy, "Files", "copy", 0},
		{sinkMove, "Files", "move", 0},
		{sinkRequest, "HttpRequest RestClient WebClient Request Jsoup", "newBuilder uri url connect", 0},
		{sinkRequest, "RestTemplate", "getForObject getForEntity postForObject postForEntity exchange", 0},
		{sinkRequest, "*", "openConnection openStream", onReceiver},
		{sinkQuery, "*", `execute executeQuery executeUpdate prepareStatement query queryForList queryForObject
			queryForMap update createQuery createNativeQuery sql`, 0},
		{sinkDecode, "*", "readObject readUnshared", onReceiver},
		{sinkDecode, "XStream SerializationUtils", "fromXML deserialize", 0},
	},
	langRust: {
		{sinkProgram, "Command", "new arg args", 0},
		{sinkCode, "rhai Engine Lua", "eval run load", 0},
		{sinkRead, "fs File", "read read_to_string read_dir open", 0},
		{sinkWrite, "fs File", "write create remove_file remove_dir remove_dir_all create_dir create_dir_all", 0},
		{sinkCopy, "fs", "copy", 0},
		{sinkMove, "fs", "rename", 0},
		{sinkRequest, "reqwest ureq", "get post put patch delete head", 0},
		{sinkRequest, "reqwest ureq", "request", 1},
		{sinkQuery, "*", `query query_as query_scalar query_row query_one execute execute_batch batch_execute
			prepare sql_query raw_sql`, 0},
	},
}

// Positions that depend on the call.
const (
	lastArgument = -2
	firstText    = -3 // the first after any context and destination
	onPath       = -4 // the receiver, if it is a path object: the method's name alone is too common
)

var (
	sinksByName       = sync.OnceValue(func() map[key][]*sink { return indexSinks(&sinks) })
	scriptSinksByName = sync.OnceValue(func() map[key][]*sink { return indexSinks(&scriptSinks) })
)

// hasWord reports whether a word is among some that are separated by spaces.
func hasWord(words, word string) bool {
	for each := range strings.FieldsSeq(words) {
		if each == word {
			return true
		}
	}
	return false
}

func indexSinks(table *[langCount][]sink) map[key][]*sink {
	byName := map[key][]*sink{}
	for l, sinks := range table {
		for i := range sinks {
			for name := range strings.FieldsSeq(sinks[i].names) {
				key := key{language(l), name}
				byName[key] = append(byName[key], &sinks[i])
			}
		}
	}
	return byName
}

func (s *sink) matches(c *invocation) bool {
	owns := func(name string) bool { return hasWord(s.owners, name) }
	switch {
	case s.kind == sinkInput:
		return owns(c.owner()) && c.receiver.from != nil
	case s.position == onPath:
		isPath := func(t taint) bool { return t.marks.has(markComponents) }
		return !c.isStatic() && slices.ContainsFunc(slices.Concat(c.receiver.allTaints(), c.arg(0).allTaints()), isPath)
	case s.owners == "*":
		return s.position != onReceiver || !c.isStatic()
	case c.receiver == nil:
		return owns("-") || owns(c.name)
	}
	mayBeMethod := s.kind == sinkGit || s.kind == sinkCode || s.kind >= sinkRequest || c.name == "save" ||
		c.language() >= langJava || c.receiver.comesFrom(isObjectLibrary)
	if !mayBeMethod && !c.isStatic() { // it has to be a module's function, not a method of what one returned
		return c.receiver.isImported() && !c.receiver.comesFromCall() && c.receiver.comesFrom(owns)
	}
	// The handle of a confined folder, and what a request returned, are not the library itself.
	return c.receiver.comesFrom(owns) && !c.receiver.comesFrom(func(name string) bool { return notLibrary[name] })
}

var objectLibraries = text.WordSet("paramiko asyncssh fabric ssh ssh2 node-ssh sharp exceljs")

// isObjectLibrary recognises the libraries whose sinks are methods of a connection or a document.
func isObjectLibrary(name string) bool { return objectLibraries[name] }

var notLibrary = text.WordSet("OpenRoot Root DirFS cap_std json headers Header data cookies Query environ env")

// target is the value that the sink acts on.
func (s *sink) target(c *invocation) *value {
	switch s.position {
	case onReceiver, onPath:
		return c.receiver
	case lastArgument:
		return c.arg(len(c.args) - 1)
	case firstText:
		for position := range 2 {
			if v := c.arg(position); v.alternative(kindText) != nil || len(v.allTaints()) > 0 {
				return v
			}
		}
		return c.arg(2)
	}
	return c.arg(s.position, sinkKeywords...)
}
