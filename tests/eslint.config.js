// For all the JavaScript in the repository. .ci/lint runs it from the top.

import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/', '**/dist/', '**/.wrangler/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-shadow': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
  { files: ['tests/**'], languageOptions: { globals: globals.node } },
  { files: ['packaging/**'], languageOptions: { globals: { ...globals.browser, ...globals.serviceworker } } },
];
