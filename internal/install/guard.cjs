// mcpvet loads this file into npm before an installation; see install.go for why.
'use strict'
const childProcess = require('child_process')
const fs = require('fs')
const Module = require('module')
const path = require('path')

const tell = (message) => fs.writeSync(1, `\nmcpvet-guard ${JSON.stringify(message)}\n`)

// npm runs a package's code only in other processes. This holds in any release of it, whatever the rest achieves.
const noProgram = () => {
  throw new Error('mcpvet lets npm start no program')
}
childProcess.ChildProcess.prototype.spawn = noProgram
childProcess.spawnSync = childProcess.execSync = childProcess.execFileSync = noProgram

// guard wraps pacote, the library through which npm gets every manifest and archive.
function guard (pacote, parseSpec) {
  const { manifest, extract } = pacote
  const archiveHosts = new Set()

  const isInRegistry = (name, spec) => {
    try {
      return Boolean(parseSpec.resolve(name, spec).registry)
    } catch {
      return false
    }
  }

  pacote.manifest = async (spec, options) => {
    if (!parseSpec(spec).registry) {
      throw new Error(`mcpvet installs only from a registry, not ${spec}`)
    }
    const found = { ...await manifest(spec, options) }
    archiveHosts.add(new URL(found._resolved).host)
    for (const section of ['dependencies', 'optionalDependencies', 'peerDependencies']) {
      found[section] &&= Object.fromEntries(Object.entries(found[section]).filter(([name, from]) => {
        const kept = isInRegistry(name, from)
        if (!kept) {
          tell({ name, from, by: `${found.name}@${found.version}` })
        }
        return kept
      }))
    }
    return found
  }

  // A shrinkwrap's entries are installed without a manifest. Each is taken from the operator's registry
  // instead of the address that it gives, which its digest shows to be the same, or else left out.
  const cleanEntries = (entries, by) => {
    for (const [place, entry] of Object.entries(entries ?? {})) {
      const name = entry.name ?? place.split('node_modules/').pop()
      const isArchive = !entry.resolved || (/^https?:.*\/-\//.test(entry.resolved) && entry.integrity)
      if (place === '') {
        continue
      } else if (isArchive && !entry.link && !place.includes('..') && isInRegistry(name, entry.version)) {
        delete entry.resolved
        continue
      } else if (!entry.dev) {
        tell({ name, from: entry.resolved ?? entry.version ?? place, by })
      }
      delete entries[place]
    }
  }
  const cleanNested = (parent, by) => {
    cleanEntries(parent.dependencies, by)
    Object.values(parent.dependencies ?? {}).forEach((child) => cleanNested(child, by))
  }
  const cleanShrinkwrap = (file) => {
    let lock
    try {
      lock = JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\uFEFF/, ''))
    } catch {
      return // none, or none that npm can read
    }
    const by = `the shrinkwrap of ${lock.name}`
    lock.packages ? cleanEntries(lock.packages, by) : cleanNested(lock, by)
    fs.writeFileSync(file, JSON.stringify(lock, null, 2))
  }

  pacote.extract = async (spec, folder, options) => {
    const { registry, type, fetchSpec } = parseSpec(spec)
    const isKnownHost = (host) => archiveHosts.has(host) || host === new URL(options.registry).host
    if (!registry && !(type === 'remote' && isKnownHost(new URL(fetchSpec).host))) {
      throw new Error(`mcpvet installs only from a registry, not ${spec}`)
    }
    const result = await extract(spec, folder, options)
    cleanShrinkwrap(path.join(folder, 'npm-shrinkwrap.json'))
    return result
  }
}

const guarded = new WeakSet()
const load = Module._load
Module._load = function (name, parent) {
  const loaded = load.apply(this, arguments)
  if (name === 'pacote' && !guarded.has(loaded)) {
    guarded.add(loaded)
    guard(loaded, Module.createRequire(parent.filename)('npm-package-arg'))
  }
  return loaded
}

tell({ loaded: true })
