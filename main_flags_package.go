package main

import (
	"errors"
	"os"
	"strings"
)

var packageTargetFlags = []cliFlag{{
	name: "package", value: "COORD|FILE", set: (*scanCommand).setPackage,
	help: "npm:, pypi:, cargo: or go:NAME[@VERSION], or a local archive; nothing in it is run",
}}

var packageFlags = []cliFlag{
	{name: "registry", value: "URL", help: "where -package downloads from (default: your npm, pip, Cargo or Go settings)", set: (*scanCommand).setRegistry},
	{name: "osv-db", value: "PATH", repeats: true, help: "check dependencies against OSV's zip dumps or JSON records, with no network", set: (*scanCommand).addAdvisoryDatabase},
	{name: "osv-online", help: "send the dependencies' names and versions to the OSV API", set: switchSetter(func(c *scanCommand) *bool { return &c.request.advisories.online })},
	{name: "osv-url", value: "URL", help: "a mirror of that API", set: (*scanCommand).setAdvisoryAddress},
}

func (cmd *scanCommand) setPackage(text string) (err error) {
	if cmd.request.packages.wanted, err = parseCoordinate(text); err != nil {
		return err
	}
	return pathSetter("-package", targetPackage)(cmd, text)
}

func (cmd *scanCommand) setRegistry(address string) error {
	cmd.request.packages.registry = address
	_, err := parseHTTPURL(strings.TrimPrefix(address, "sparse+"))
	return err
}

func (cmd *scanCommand) addAdvisoryDatabase(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fileError(path, err)
	}
	cmd.request.advisories.databases = append(cmd.request.advisories.databases, path)
	return nil
}

func (cmd *scanCommand) setAdvisoryAddress(address string) error {
	cmd.request.advisories.address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	_, err := parseHTTPURL(address)
	return err
}

func (cmd *scanCommand) validatePackages() error {
	switch req := &cmd.request; {
	case cmd.given["registry"] && req.packages.wanted.ecosystem == "":
		return errors.New("-registry needs a package to download, as in -package npm:NAME")
	case cmd.given["osv-url"] && !req.advisories.online:
		return errors.New("-osv-url needs -osv-online")
	case cmd.given["osv-db"] && req.advisories.online:
		return errors.New("-osv-db and -osv-online are two sources for the same advisories; give one")
	case req.listOnly && req.advisories.wanted():
		return errors.New("-list checks nothing, so advisories would not be looked up; leave one out")
	}
	return nil
}
