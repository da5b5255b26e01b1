package main

const driftCheckName checkName = "drift"
