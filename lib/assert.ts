import { AssertionError } from './internal/assert/assertion-error.ts';
import {
  type AssertOptions,
  assertions,
  kOptions,
  strictAliases,
  truthAssertion,
} from './internal/assert/assertions.ts';
import { ERR_CONSTRUCT_CALL_REQUIRED } from './internal/assert/errors.ts';
import { checkOneOf } from './internal/check.ts';

function Assert(this: object, options?: AssertOptions): void {
  if (!new.target) throw ERR_CONSTRUCT_CALL_REQUIRED('Assert');
  const chosen = { strict: true, skipPrototype: false, ...options };
  if (chosen.diff !== undefined) checkOneOf(chosen.diff, 'options.diff', ['simple', 'full']);
  Object.assign(this, { AssertionError }, chosen.strict && strictAliases);
  Object.defineProperty(this, kOptions, { value: chosen });
}
Object.assign(Assert.prototype, assertions);

/** Unlike Object.assign, it keeps `target` from becoming a dictionary, whose members cost a lookup at each use. */
function withMembers<Target extends object, Members extends object>(target: Target, members: Members) {
  return Object.defineProperties(target, Object.getOwnPropertyDescriptors(members)) as Target & Members;
}

const shared = { AssertionError, ...assertions };
const strict = withMembers(truthAssertion('strict'), { ...shared, ...strictAliases, Assert });

export default withMembers(truthAssertion('assert'), {
  ...shared,
  strict: Object.assign(strict, { strict }),
  Assert,
});
