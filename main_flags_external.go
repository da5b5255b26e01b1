package main

import "errors"

var externalFlags = []cliFlag{
	{name: "yara", value: "FILE|DIR", repeats: true, help: "match these YARA rules, with the installed yara program", set: (*scanCommand).addYARARules},
	{name: "llm", value: "PROVIDER:MODEL", help: "send the definitions, redacted, to anthropic:MODEL or openai:MODEL for review", set: (*scanCommand).setModel},
	{name: "llm-url", value: "URL", help: "the server for -llm, such as http://localhost:11434/v1", set: (*scanCommand).setModelAddress},
}

func (cmd *scanCommand) addYARARules(path string) error {
	files, err := findYARAFiles(path)
	cmd.request.external.yaraFiles = append(cmd.request.external.yaraFiles, files...)
	return err
}

func (cmd *scanCommand) setModel(spec string) error { return cmd.request.external.model.choose(spec) }

func (cmd *scanCommand) setModelAddress(address string) error {
	cmd.request.external.model.address = address
	_, err := parseHTTPURL(address)
	return err
}

// settleExternal finishes the options of the optional analyzers, once every flag is known.
func (cmd *scanCommand) settleExternal() error {
	external := &cmd.request.external
	external.timeout = defaultExternalTimeout
	if cmd.given["timeout"] {
		external.timeout = cmd.request.timeout
	}
	switch {
	case cmd.given["llm-url"] && !cmd.given["llm"]:
		return errors.New("-llm-url needs -llm, as in -llm openai:MODEL")
	case cmd.request.listOnly && external.wanted():
		return errors.New("-list checks nothing, so -yara and -llm would do nothing; leave one out")
	}
	return nil
}
