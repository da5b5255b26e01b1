// Package image reads a container image, with no container engine.
//
// [Pull] takes an image from a registry, by the OCI distribution specification, and [Load] takes one from a file of
// docker save or from an OCI layout. Both check every digest and unpack the layers into a scratch folder. An image is
// hostile: every path in it is resolved as if that folder were the root, and nothing in it is run here.
//
// A [Run] is a docker run line. [Image.Process] applies one to the image's configuration, which gives what the sandbox
// starts. [Image.Code] finds the server's own code and the installed packages, for package packages to read.
// [Image.Record] puts what identifies the image, and the secrets in it, into a snapshot; [Compare] tells two records
// apart.
package image
