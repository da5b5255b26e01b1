// mcpvet loads this file into a confined server that quit for want of a native module; see Tree.StandIns.
'use strict'
const Module = require('module')

// standIn can be called, constructed and asked for anything, and is empty as a list or a text.
const standIn = new Proxy(function () {}, {
  apply: () => standIn,
  construct: () => standIn,
  get: (target, key) => {
    switch (key) {
      case 'then':
        return undefined // or it would pass for a promise that never settles
      case 'length':
        return 0
      case Symbol.iterator:
        return function * () {}
      case Symbol.toPrimitive:
        return () => ''
      default:
        return key in target ? target[key] : standIn
    }
  }
})

const load = Module._load
Module._load = function (name) {
  try {
    return load.apply(this, arguments)
  } catch (error) {
    if (name.endsWith('.node') && error.code === 'MODULE_NOT_FOUND') {
      return standIn
    }
    throw error
  }
}
