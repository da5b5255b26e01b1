package image

import (
	"slices"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

func named(d testkit.Descriptor, name string) testkit.Descriptor {
	d["annotations"] = map[string]string{"org.opencontainers.image.ref.name": name}
	return d
}

// dockerIndex is the manifest.json that Docker writes beside an OCI layout.
func dockerIndex(described testkit.Image) []string {
	path := func(content string) string { return Digest(testkit.Digest(content)).blobPath() }
	return []string{dockerIndexFile, testkit.JSON([]any{map[string]any{
		"Config": path(described.Configuration()), "RepoTags": []string{"server:1"}, "Layers": []string{path(testkit.Gzipped(described.Layers[0]))},
	}})}
}

func TestEveryFormOfSavedImageLoads(t *testing.T) {
	described, blobs := imageOf(t, []string{"a", "1"}), testkit.Blobs{}
	manifest := blobs.AddImage(described)
	absent := testkit.Descriptor{"digest": testkit.Digest("another platform"), "platform": manifest["platform"]}
	layout := blobs.Layout(blobs.AddIndex(absent, manifest))
	dir := t.TempDir()
	for pair := range slices.Chunk(layout, 2) {
		testkit.WriteFile(t, dir, "layout/"+pair[0], pair[1])
	}
	for _, path := range []string{
		dir + "/layout",
		testkit.WriteFile(t, dir, "docker.tar", described.DockerArchive(t, "server:1")),
		testkit.WriteFile(t, dir, "docker.tgz", testkit.Gzipped(described.DockerArchive(t, "server:1"))),
		testkit.WriteFile(t, dir, "oci.tar", testkit.TarArchive(t, layout...)),
		testkit.WriteFile(t, dir, "both.tar", testkit.TarArchive(t, append(layout, dockerIndex(described)...)...)) + ":server:1",
	} {
		img, err := Load(t.Context(), path, testOptions())
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if got := contentOf(t, img.Dir()); got != "a=1" || string(img.id) != testkit.Digest(described.Configuration()) {
			t.Errorf("%s holds %q, with the ID %s", path, got, img.id)
		}
		img.Remove()
	}
}

func TestOneOfSeveralSavedImagesIsNamed(t *testing.T) {
	blobs := testkit.Blobs{}
	archive := testkit.TarArchive(t, blobs.Layout(
		named(blobs.AddImage(imageOf(t, []string{"a", "1"})), "docker.io/team/server:1"),
		named(blobs.AddImage(imageOf(t, []string{"a", "2"})), "next"))...)
	for suffix, want := range map[string]string{":1": "a=1", ":team/server:1": "a=1", ":next": "a=2"} {
		if img, err := loadArchive(t, archive, suffix); err != nil || contentOf(t, img.Dir()) != want {
			t.Errorf("%s does not give %s (%v)", suffix, want, err)
		}
	}
	_, err := loadArchive(t, archive, "")
	expectError(t, err, "several images (docker.io/team/server:1, next)")
	_, err = loadArchive(t, archive, ":3")
	expectError(t, err, "no image named 3")
}

func TestFaultySavedImagesAreRefused(t *testing.T) {
	honest, other, blobs := imageOf(t, []string{"a", "honest"}), imageOf(t, []string{"a", "hidden"}), testkit.Blobs{}
	honest.Config = map[string]any{"User": "first"}
	blobs.AddImage(honest)
	saved := honest.DockerArchive(t, "server:1")
	for archive, want := range map[string]string{
		testkit.TarArchive(t, append(blobs.Layout(blobs.AddImage(other)), dockerIndex(honest)...)...): "lead to different images",
		strings.Replace(saved, "honest", "change", 1):                                                 "layer 1 of 1: it does not match its digest",
		strings.Replace(saved, "first", "other", 1):                                                   "does not match its digest",
		saved[:1500]:                    "no whole tar archive",
		"\x28\xb5\x2f\xfd and so on":    "zstd -d",
		testkit.TarArchive(t, "a", "1"): "no saved image",
		testkit.TarArchive(t, dockerIndexFile, `[{"Config":"l"}]`, "l", "-> l"): "does not exist",
	} {
		_, err := loadArchive(t, archive, "")
		expectError(t, err, want)
	}
}
