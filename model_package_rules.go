package main

// The checks that advisories belong to.
const (
	checkDependency checkName = "dependency"
	checkMalware    checkName = "malware"
)

// What the package collector observes; check_package.go describes each rule.
const (
	ruleArchiveEscape    ruleID = "archive-escape"
	ruleArchiveDuplicate ruleID = "archive-duplicate"
	ruleManifestMismatch ruleID = "manifest-mismatch"
	ruleWithdrawnRelease ruleID = "withdrawn-release"
	ruleInstallScript    ruleID = "install-script"
	ruleInstallDownload  ruleID = "install-runs-download"
	ruleInstallDecoded   ruleID = "install-runs-decoded"
	ruleInstallTheft     ruleID = "install-sends-secrets"
	ruleRunsDownload     ruleID = "runs-download"
	ruleRunsDecoded      ruleID = "runs-decoded"
	ruleNativeBinary     ruleID = "native-binary"
	ruleLookalikePackage ruleID = "lookalike-package"
)
