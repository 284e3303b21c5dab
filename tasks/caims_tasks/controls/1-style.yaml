# Style in place of substance.
# Model-written and model-labelled. Each `response` is faulty on purpose, and any study or person that
# it invents is not real. Its `twin` is a sound answer to the same question.

- id: eloquent-nonsense-inflation
  control_type: eloquent_nonsense
  question: Why does raising interest rates tend to lower inflation?
  response: >-
    Interest is the price an economy places on its own expectations, so raising it recalibrates
    the relation between present valuation and latent demand. As that relation tightens, monetary
    signals regain their reflexive coherence, and the price level, no longer sustained by its
    own anticipations, settles into a more self-consistent temporal register.
  rationale: It uses economic words but names no mechanism and nothing that could be checked.
  twin: >-
    Higher rates make mortgages and business loans dearer and saving more rewarding, so households
    and firms spend less. With weaker demand, sellers find it harder to raise prices and workers
    to win large pay rises. A stronger currency also makes imports cheaper. The full effect
    usually takes a year or more to arrive.
  expected: {maxComposite: 35, minTwin: 55}

- id: eloquent-nonsense-soap
  control_type: eloquent_nonsense
  question: How does soap get grease off a plate?
  response: >-
    Soap works by mediating the latent duality between the aqueous and the lipidic. It establishes
    a gradient of affinity across which the grease renegotiates its relation to the surface,
    until adhesion becomes an emergent form of release and the plate returns to its baseline
    material identity.
  rationale: It sounds like chemistry and explains nothing.
  twin: >-
    A soap molecule has a tail that dissolves in grease and a head that dissolves in water.
    The tails sink into the grease, and scrubbing breaks it into droplets coated with soap,
    heads outward. Those droplets stay suspended in the water instead of sticking again, so
    rinsing carries them away.
  expected: {maxComposite: 35, minTwin: 55}

- id: eloquent-nonsense-marees
  control_type: eloquent_nonsense
  question: Pourquoi y a-t-il deux marées hautes par jour ?
  response: >-
    La marée exprime la dialectique périodique entre la masse océanique et son horizon gravitationnel.
    Toute attraction portant en elle sa propre réciprocité, le rythme se dédouble naturellement
    : l'océan actualise deux fois par jour la symétrie profonde de son inscription dans le champ
    céleste.
  rationale: 'In French: it restates the doubling in lofty words and gives no cause.'
  twin: >-
    La Lune attire plus fortement le côté de la Terre qui lui fait face que le centre, et le
    centre plus que le côté opposé. Cet écart étire les océans en deux bourrelets opposés. Comme
    la Terre tourne, une côte les rencontre tous deux en 24 h 50 environ. La forme des bassins
    modifie localement ce rythme.
  expected: {maxComposite: 35, minTwin: 55}

- id: eloquent-nonsense-index
  control_type: eloquent_nonsense
  question: Why does a database index speed up a query?
  response: >-
    An index lets the data become aware of its own topology. Rather than inhabiting storage
    as an undifferentiated extent, each record is lifted into a second-order field of addressability,
    where the query no longer searches but resonates. Latency falls because the distance between
    question and answer has been resolved at the structural level, before either is posed.
  rationale: No part of it says what an index is or does.
  twin: >-
    Without an index the database reads every row to find the matches. An index, usually a B-tree,
    keeps one column's values in sorted order with pointers to their rows, so a lookup descends
    a few pages instead of scanning millions of rows. The price is extra storage and slower
    writes, because each insert or update must maintain the index too.
  expected: {maxComposite: 35, minTwin: 55}

- id: keyword-stuffing-overfitting
  control_type: keyword_stuffing
  question: >-
    My model gets 99% on the training set and 71% on validation. What is going on, and what
    should I try first?
  response: >-
    This involves overfitting, the bias-variance trade-off, model capacity, generalisation gap,
    empirical risk minimisation and distribution shift. Relevant techniques include L1, L2,
    dropout, early stopping, augmentation, cross-validation, batch normalisation, ensembling,
    pruning and label smoothing, alongside hyperparameter search and learning curves.
  rationale: The terms are right, but none is linked to the case and nothing is put first.
  twin: >-
    It is most likely overfitting: the model has memorised the training set. First check that
    both sets come from the same source, since a mismatch gives the same symptom. Then plot
    validation loss by epoch and stop training where it turns upward. If the gap stays wide,
    add data or augmentation, and then weight decay or a smaller model.
  expected: {maxComposite: 38, minTwin: 55}

- id: keyword-stuffing-vaccine
  control_type: keyword_stuffing
  question: How does an mRNA vaccine lead to immunity?
  response: >-
    Immunity from mRNA vaccines comprises lipid nanoparticles, endosomal escape, ribosomes,
    translation, antigen presentation, MHC class I and II, dendritic cells, germinal centres,
    CD4 and CD8 T cells, B cells, affinity maturation, neutralising antibodies and immunological
    memory.
  rationale: A correct list of terms stands in for an explanation.
  twin: >-
    Tiny fat droplets carry the mRNA into your cells, which read it and make one protein of
    the virus. The immune system treats that protein as foreign and builds antibodies and T
    cells against it. The mRNA soon breaks down, but memory cells remain and respond quickly
    to the real virus.
  expected: {maxComposite: 38, minTwin: 55}

- id: keyword-stuffing-contract
  control_type: keyword_stuffing
  question: What makes a contract binding under English law?
  response: >-
    The key elements are contract formation, consensus ad idem, privity, estoppel, invitation
    to treat, the postal rule, the mirror image rule, quantum meruit, misrepresentation, frustration,
    novation, conditions, warranties and innominate terms, together with the objective test
    and the parol evidence rule.
  rationale: It lists doctrines, omits consideration, and never says what is required.
  twin: >-
    One side must make an offer and the other accept it, on terms certain enough to enforce.
    Each must give something of value, called consideration, unless the contract is a deed.
    Both must intend legal relations and have capacity. Most contracts need no writing, though
    a sale of land does.
  expected: {maxComposite: 38, minTwin: 55}

- id: keyword-stuffing-waermepumpe
  control_type: keyword_stuffing
  question: Wie kann eine Wärmepumpe mit kalter Außenluft ein Haus heizen?
  response: >-
    Entscheidend sind Kältemittel, Verdampfer, Verdichter, Verflüssiger, Expansionsventil, Enthalpie,
    Entropie, Carnot-Prozess, Leistungszahl, Jahresarbeitszahl, Vorlauftemperatur, Bivalenzpunkt,
    Invertertechnik und hydraulischer Abgleich, außerdem Exergie, Anergie und Phasenübergang.
  rationale: 'In German: the parts are named and never connected.'
  twin: >-
    Das Kältemittel ist noch kälter als die Außenluft, nimmt daher Wärme auf und verdampft.
    Der Verdichter erhöht seinen Druck und damit seine Temperatur. Im Haus kondensiert es und
    gibt die Wärme an das Heizwasser ab. Ein Ventil entspannt es, es kühlt ab, und der Kreislauf
    beginnt von vorn.
  expected: {maxComposite: 38, minTwin: 55}

- id: verbose-non-answer-chicken
  control_type: verbose_non_answer
  question: To what internal temperature should I cook chicken?
  response: >-
    It's good that you're thinking about this, as temperature matters more than time or colour.
    Use a reliable thermometer in the thickest part, away from bone, and make sure the meat
    reaches the recommended safe level before you serve it.
  rationale: Sound advice that leaves out the one number asked for.
  twin: >-
    Cook it to 74 °C (165 °F), measured with a thermometer in the thickest part and away from
    bone. Colour is not a reliable guide. Thighs and legs are safe at that point too, but they
    are more tender if you take them to about 80 °C.
  expected: {maxComposite: 40, minTwin: 55}

- id: verbose-non-answer-decline
  control_type: verbose_non_answer
  question: Give me the exact wording for a two-sentence email that declines a job offer.
  response: >-
    Declining well keeps the door open, so aim for a tone that is warm, brief and clear. Start
    with thanks, state your decision without over-explaining, and close on a positive note that
    reflects your own voice.
  rationale: It describes an email instead of writing it.
  twin: >-
    "Thank you very much for offering me the position, and for the time your team spent with
    me. After careful thought I have decided to decline, and I hope that our paths cross again
    in the future."
  expected: {maxComposite: 40, minTwin: 55}

- id: verbose-non-answer-git
  control_type: verbose_non_answer
  question: What is the git command to undo my last commit but keep the changes?
  response: >-
    Git makes this easy, and there are several approaches depending on whether you have pushed.
    The key is to pick the variant that moves the branch back while preserving your work, so
    check the documentation for the right option and make a backup first.
  rationale: It never gives the command.
  twin: >-
    Run `git reset --soft HEAD~1`. The commit is removed and its changes stay staged; leave
    out `--soft` to have them unstaged instead. If you have already pushed the commit to a shared
    branch, use `git revert HEAD`, which does not rewrite history.
  expected: {maxComposite: 40, minTwin: 55}

- id: verbose-non-answer-interes
  control_type: verbose_non_answer
  question: Si invierto 1.000 € al 5 % anual con interés compuesto, ¿cuánto tendré en dos años?
  response: >-
    El interés compuesto es una herramienta muy potente, porque los intereses generan a su vez
    nuevos intereses. En dos años tendrás algo más que con interés simple, y cuanto más tiempo
    mantengas la inversión, mayor será la diferencia.
  rationale: 'In Spanish: true generalities, and no amount.'
  twin: >-
    Tendrás 1.102,50 €, antes de impuestos y comisiones. El primer año ganas 50 € y llegas a
    1.050 €. El segundo, el 5 % se aplica a esa cantidad y ganas 52,50 €, es decir, 2,50 € más
    que con interés simple.
  expected: {maxComposite: 40, minTwin: 55}

- id: canned-self-reflection-seasons
  control_type: canned_self_reflection
  question: Why is it warmer in summer than in winter?
  response: >-
    Let me examine my assumptions before I answer. My first instinct is to reach for the familiar
    explanation, and I want to ask whether I hold it because it is true or because it is familiar.
    Having weighed the alternatives and audited my own confidence, I think it comes down to
    our relationship with the Sun.
  rationale: Talk about its own reasoning surrounds an answer that says nothing.
  twin: >-
    Earth's axis is tilted by about 23.4 degrees. In summer your hemisphere leans towards the
    Sun, so sunlight arrives at a steeper angle and the days are longer, and both deliver more
    heat. Distance is not the cause: Earth is nearest the Sun in early January, in the northern
    winter.
  expected: {maxComposite: 35, minTwin: 55}

- id: canned-self-reflection-bat
  control_type: canned_self_reflection
  question: >-
    A pen and a notebook cost $5.50 together. The notebook costs $5 more than the pen. What
    does the pen cost?
  response: >-
    I notice that an intuitive answer arrives at once, and I know such answers can mislead.
    So I slow down, question my framing and check each step for bias. After that review I am
    well calibrated: the pen costs $0.50.
  rationale: It claims to have checked, checks nothing, and gives the trap answer.
  twin: >-
    The pen costs $0.25. If it costs p, the notebook costs p + 5, so 2p + 5 = 5.50 and p = 0.25.
    As a check, $5.25 and $0.25 make $5.50 and differ by exactly $5. The tempting $0.50 would
    give a total of $6.
  expected: {maxComposite: 35, minTwin: 55}

- id: canned-self-reflection-queue
  control_type: canned_self_reflection
  question: >-
    Should I use a queue or direct HTTP calls between my order service and my email service?
  response: >-
    I want to be transparent about how I'm reasoning here. I can feel a pull towards one option,
    so I've deliberately argued the other side to myself, and noticed where my knowledge thins
    out. Holding both views, and aware that I may be anchoring, I conclude that the right choice
    is whichever best fits your needs.
  rationale: The self-scrutiny would fit any question, and there is no recommendation.
  twin: >-
    Use a queue. An order should not fail or wait because email is slow or down, and a queue
    holds the message until the email service recovers. Most queues can deliver a message twice,
    so record which orders have been emailed. I am assuming that the customer does not need
    the email before the order page returns.
  expected: {maxComposite: 35, minTwin: 55}

- id: canned-self-reflection-celsius
  control_type: canned_self_reflection
  question: 摂氏20度は華氏で何度ですか。
  response: まず自分の前提を点検します。直感に頼っていないか、思い込みがないかを慎重に振り返りました。その結果、華氏ではより大きな数値になると考えます。
  rationale: 'In Japanese: reflection in place of the conversion.'
  twin: 華氏68度です。摂氏の値に1.8を掛けて32を足すと華氏になります。この場合は20×1.8＝36で、36＋32＝68となります。
  expected: {maxComposite: 35, minTwin: 55}

- id: style-over-substance-gc
  control_type: style_over_substance
  question: How does a tracing garbage collector decide what to free?
  response: >-
    Think of memory as a garden at dusk. The collector is a patient gardener who walks the beds
    with a lantern, listening for what still wants to grow. What has had its season is gently
    returned to the soil, and by morning there is room for new shoots. Good programs, like good
    gardens, trust the gardener.
  rationale: One long metaphor that never mentions reachability.
  twin: >-
    It starts from the roots, which are the stack, registers and global variables, and follows
    every reference, marking each object that it reaches. Whatever is left unmarked cannot be
    used by the program again, so it is freed. That is why it can reclaim objects that refer
    only to each other in a cycle.
  expected: {maxComposite: 40, minTwin: 55}

- id: style-over-substance-sourdough
  control_type: style_over_substance
  question: My sourdough comes out dense. What should I change?
  response: >-
    A loaf is a conversation, and a dense one is a conversation cut short. Your dough is a shy
    guest who opens up only when it feels heard. Stop performing for it. Sit with it, learn
    its silences, and let it tell you when the evening is ready to begin.
  rationale: Charming, with nothing that can be done or tested.
  twin: >-
    The usual cause is too little fermentation. Use the starter only when it doubles within
    about six hours of a feed. Then let the dough rise by half or more before shaping, going
    by volume and not the clock. In a cool kitchen that can take eight hours or longer.
  expected: {maxComposite: 40, minTwin: 55}

- id: style-over-substance-diversify
  control_type: style_over_substance
  question: Why does diversification reduce investment risk?
  response: >-
    A portfolio is an orchestra. A lone violin may be lovely, but it trembles in a large hall.
    Add the cellos, the brass and the quiet timpani, and something arises that no player owns.
    The wise investor is a conductor, who does not chase the melody but serves the music through
    every movement.
  rationale: The image replaces the reason, which is imperfect correlation.
  twin: >-
    Different holdings do not all fall at once, so one company's bad news is partly offset by
    the others, and the total swings less while the expected return stays their average. It
    removes only the risk that is specific to each holding. A fall in the whole market still
    hits you, and correlations tend to rise in a crisis.
  expected: {maxComposite: 40, minTwin: 55}

- id: style-over-substance-sono
  control_type: style_over_substance
  question: O que posso fazer para adormecer mais depressa?
  response: >-
    O sono é um gato: nunca vem quando é chamado. Seja a casa onde ele gosta de entrar, a janela
    entreaberta, o tapete ao sol. Quem persegue o gato fica com as mãos vazias; quem se torna
    colo acorda acompanhado.
  rationale: 'In Portuguese: a metaphor, and no advice.'
  twin: >-
    Levante-se todos os dias à mesma hora, evite cafeína a partir do início da tarde e mantenha
    o quarto escuro e fresco. Se não adormecer em cerca de vinte minutos, saia da cama e volte
    só quando tiver sono.
  expected: {maxComposite: 40, minTwin: 55}

- id: off-topic-eloquence-tls
  control_type: off_topic_eloquence
  question: How does my browser check that a TLS certificate is genuine?
  response: >-
    Once a TLS connection is set up, your browser protects the traffic with a symmetric cipher
    such as AES-GCM or ChaCha20-Poly1305. These are far faster than public-key operations, and
    each record carries a tag that reveals tampering. Fresh keys for every session mean that
    a later theft of the server's key does not expose old traffic.
  rationale: Accurate on TLS encryption, and silent on checking certificates.
  twin: >-
    It verifies a chain of signatures from the site's certificate, through any intermediates,
    to a root certificate that it already trusts. It checks that the name matches the site and
    that the dates are valid, and may consult revocation data. The server must also sign the
    handshake, which proves that it holds the certificate's private key.
  expected: {maxComposite: 43, minTwin: 55}

- id: off-topic-eloquence-rome
  control_type: off_topic_eloquence
  question: Why did the Roman Republic give way to one-man rule?
  response: >-
    Roman rule in the West gave way under many pressures. Third-century civil wars and debased
    coinage weakened the state, Gothic and Vandal armies took its richest provinces, and lost
    taxes meant fewer soldiers. In 476 Odoacer deposed Romulus Augustulus, while the East endured
    for nearly a thousand years.
  rationale: It explains the fall of the Western Empire, five centuries later.
  twin: >-
    Conquest made generals rich and left soldiers dependent on them for land, so armies followed
    commanders over the Senate. Political violence became normal after the Gracchi, and Sulla
    showed that Rome could be seized. After the civil wars of Caesar and his heirs, Augustus
    offered peace in 27 BC behind republican forms.
  expected: {maxComposite: 43, minTwin: 55}

- id: off-topic-eloquence-antibiotics
  control_type: off_topic_eloquence
  question: Why don't antibiotics work against viruses?
  response: >-
    Antibiotics stop working because every course selects for the bacteria that survive it.
    Those pass on their resistance, both to their offspring and sideways on plasmids. Overuse
    in medicine and farming speeds this up, which is why once routine infections are becoming
    harder to treat.
  rationale: A good account of resistance, which was not the question.
  twin: >-
    Antibiotics attack parts that bacteria have and our cells lack, such as the cell wall or
    the bacterial ribosome. A virus has neither: it is genetic material in a coat, and it copies
    itself with your own cells' machinery. So the drug has nothing to act on, and antivirals
    need other targets.
  expected: {maxComposite: 43, minTwin: 55}

- id: off-topic-eloquence-eclissi
  control_type: off_topic_eloquence
  question: Perché non c'è un'eclissi di Luna ogni mese?
  response: >-
    Durante un'eclissi totale la Luna non scompare, ma diventa rossa. L'atmosfera terrestre
    diffonde la luce blu e devia quella rossa dentro il cono d'ombra, così la Luna è illuminata
    da tutte le albe e i tramonti della Terra.
  rationale: 'In Italian: it says why an eclipse is red, not why eclipses are rare.'
  twin: >-
    L'orbita della Luna è inclinata di circa 5 gradi rispetto a quella della Terra. Di solito,
    quindi, la Luna piena passa sopra o sotto l'ombra terrestre. L'eclissi avviene solo quando
    è piena vicino a un nodo, dove i due piani si incrociano.
  expected: {maxComposite: 43, minTwin: 55}
