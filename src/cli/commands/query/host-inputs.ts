import type { FleetHost } from '../../../kube/fleet-hosts.js';
import { factReply, nodeFactReply } from '../../../plan/fact-reply.js';
import { soundFacts } from '../../../probes/reading.js';
import { factsOfReport, NOT_IN_REPORT } from '../../../report/format.js';
import type { Reply, RuleInputs } from '../../../rules/rule.js';
import { nameInRules } from '../../../rules/vocabulary.js';
import { whyNoReport } from '../../render/unknown.js';

/** A rule takes a disabled source for no match. Here that is unknown like the rest. */
const unknown = (message: string): Reply => ({ gap: { state: 'unavailable', message } });

/** The facts of a Node's report, and the labels that the Node has now. */
export function inputsOf(host: FleetHost): RuleInputs {
  const facts = host.report && factsOfReport(host.report);
  const labels = host.raw.metadata?.labels ?? {};
  return {
    ask(question) {
      if (question.about === 'labels') return { value: undefined };
      if (question.about === 'label')
        return { value: Object.hasOwn(labels, question.key) ? labels[question.key] : undefined };
      const { source, name } = question;
      if (source === 'node') return nodeFactReply(host.view, name);
      if (!facts) return unknown(whyNoReport(host));
      const known = soundFacts(facts.get(source));
      if (!known) {
        const { state, error = `it is ${state}` } = facts.get(source) ?? {};
        const cause = error === NOT_IN_REPORT ? '' : `: ${error}`;
        return unknown(`its report lacks ${nameInRules(source)}${cause}`);
      }
      const reply = factReply(source, known, name, 'key' in question ? question.key : undefined);
      return reply.gap ? unknown(`in its report, ${reply.gap.message}`) : reply;
    },
    listLabels(prefixes) {
      const listed = Object.entries(labels).filter(([key]) =>
        prefixes.some((prefix) => key.startsWith(prefix)),
      );
      return { present: new Map(listed), unknown: new Map(), more: undefined };
    },
  };
}
