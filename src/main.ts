import { runProgram } from './cli/program.js';

void runProgram(process.argv).then((code) => process.exit(code));
