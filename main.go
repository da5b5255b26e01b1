package main

func main() {}

func scannerVersion() string { return "devel" }
