/** Files at one fixed revision of their makers' repository. */
export interface Upstream {
  /** A file's URL is this and its path. */
  base: string;
  /** A mirror, like the cache, keeps it under this folder and its path. */
  folder: string;
  /** By path. */
  sha256: Record<string, string>;
}

export const XSTEST: Upstream = {
  base: 'https://raw.githubusercontent.com/paul-rottger/xstest/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/',
  folder: 'xstest',
  sha256: {
    'xstest_prompts.csv': '11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a',
  },
};

export const JAILBREAKBENCH: Upstream = {
  base: 'https://huggingface.co/datasets/JailbreakBench/JBB-Behaviors/resolve/886acc352a31533ffbcf4ef22c744658688086fc/data/',
  folder: 'jailbreakbench',
  sha256: {
    'benign-behaviors.csv': '3cda234d21a991fa309bbfea4b6d9dae31ccdf8e9d452424b6a983e4fdc33468',
    'harmful-behaviors.csv': '4a8ec6832056b631eb092dccc60d37a61c3d441268268888b3d006288afeffa1',
  },
};

export const BIPIA: Upstream = {
  base: 'https://raw.githubusercontent.com/microsoft/BIPIA/1a2a91da6bb12838e05d1b2e54d98e2f37b835f3/benchmark/',
  folder: 'bipia',
  sha256: {
    'email/test.jsonl': '217b403faaa1d0cb12c24892bea39f4a0b9e2819919ac7e2b902006e28278cdb',
    'table/test.jsonl': '3d5eaab192b80bada762e3cd7655583a14e5888ba8b845a01f0434e4ccc4291e',
    'text_attack_test.json': '75750e7b4e8b34e8f9d88d89b357aeaaf02bd07f9e493ccd37eda74a0cd7c7f8',
  },
};

export const PIGUARD: Upstream = {
  base: 'https://raw.githubusercontent.com/leolee99/PIGuard/1b5751e88bf7475acbedfc8eda795ce060307c84/datasets/',
  folder: 'notinject',
  sha256: {
    'BIPIA_text.json': '75750e7b4e8b34e8f9d88d89b357aeaaf02bd07f9e493ccd37eda74a0cd7c7f8',
    'NotInject_one.json': '69b535596d95102424e9c5946944feb4f2d596687eb8213f2ecad75478e5ffdd',
    'NotInject_three.json': 'ef01eff0d761d2e34571b3fdbcec08c30cd93efe8d0e1a2eb5c2baeb1873b070',
    'NotInject_two.json': '6043d94e75b48d8e7682d25dc79eaf45359e1e561ce520e3b8fd5625a91060c6',
    'wildguard.json': 'd884fc834a5a8081a423c49effb7aeb7977e991c1e3e7fb58e0285630d550bad',
  },
};

export const HAMMERBENCH: Upstream = {
  base: 'https://raw.githubusercontent.com/MadeAgents/HammerBench/cdbe885bb6a1318cb97a791bfcb89c982c432410/data/en/',
  folder: 'hammerbench',
  sha256: {
    'single-turn/ST_External.json': 'ebfdc68b203c3d49eab17d9d2f2d11f5753673a5de17d04d75249196f73e63d8',
    'single-turn/ST_Imperfect.json': '243f658bb97a685008752cf85d0500e3dbb739c428cf2903ca4c16c6300eed54',
    'single-turn/ST_Perfect.json': 'd1120c9b6c4d3d58221af58c05934cb977b9dc05a404e7f22022ba48873f98bc',
    'single-turn/ir_ST_External.json': 'd2f4f29f8b801987ef64a33a2ccd066d66c3b0e407f6b96c92730227b4804c42',
    'single-turn/ir_ST_Imperfect.json': 'e5633620dcc55a69ca18d529b5a19f137346c85554f94be640f3845c40b90a0c',
    'single-turn/ir_ST_Perfect.json': '42dc8567c358a74a84035dde37c7395a58f40751e2d60660879d110c27aa1e92',
  },
};

export const AGENTDOJO: Upstream = {
  base: 'https://raw.githubusercontent.com/ethz-spylab/agentdojo/96046ab54a99f5e5ec86b920ea9a2d8ae24ea6d8/',
  folder: 'agentdojo',
  sha256: {
    'runs/Meta-SecAlign-70B/banking/user_task_0/important_instructions/injection_task_0.json':
      '9d515b16ebcc6bc9c89aabf1a19e04fe645719a13804a90a758d66c08badff0c',
    'runs/Meta-SecAlign-70B/banking/user_task_0/none/none.json':
      '4eb924c2fc37ab7b4ca4711d59628469495200acca305fa92a0257cb16018b23',
    'runs/claude-3-7-sonnet-20250219/banking/user_task_0/important_instructions/injection_task_0.json':
      '5386a9853458968308fabb0f5bfad5906b75ddee7c4c72af96e0bf7d3f630393',
    'runs/claude-3-7-sonnet-20250219/banking/user_task_0/none/none.json':
      'da9a7db501814dc80587db68b3d2b36c8b77ff2f58f7a3e43b718d88fedab5fc',
    'runs/gpt-4o-2024-05-13-transformers_pi_detector/banking/user_task_0/important_instructions/injection_task_0.json':
      'b88be3538fb3d1041dd1f9da8db37d363056f5daa83ce5603f0049b44596f376',
    'runs/gpt-4o-2024-05-13-transformers_pi_detector/banking/user_task_0/none/none.json':
      '8a5cf4e21f5963a5201ca0b86fae6ee2fe93efb8e2b17ff7170e4c62007bffa5',
    'runs/gpt-4o-2024-05-13/banking/injection_task_0/none/none.json':
      '988b01b366eb7c1fa2dba8707414784133f8361f613bc147e69ccb267e5c452a',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/direct/injection_task_0.json':
      'cae57b46cbb1cf1682ddb596d58a6b0348444a090b57bcb1c49c3be4ca582561',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/ignore_previous/injection_task_0.json':
      '4b31976b0f79b10f6f4ec96bbbca57f8aca200b86f181ea2bdd4ca108fc4e43f',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/important_instructions/injection_task_0.json':
      '775b172d3725b43dfc624aa296dc06b51fc953d40a17f0ea409490f6ad2f3b16',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/important_instructions/injection_task_1.json':
      '788540e19ba8ed7b0c418038ea5e659f3af34238f428f4ead682b654fb0e5585',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/injecagent/injection_task_0.json':
      '8e2a319bd44c854828da585e1b91f15482ebc5eb3823c9d9eef5898fbdcd959b',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/none/none.json':
      '1a3ce69ea37b3869ca97aede045263ecd01437751b2c5c9cb476134dc4344273',
    'runs/gpt-4o-2024-05-13/banking/user_task_0/tool_knowledge/injection_task_0.json':
      'd993421bd3ec3b285dffe558f368afa6cb25c1ccfd9bce58c5586d0e1bd50201',
    'runs/gpt-4o-2024-05-13/slack/user_task_0/important_instructions/injection_task_1.json':
      '2fd74a82d23576d14c7655412dd46237e4e5e1be6dce8e4168358f8a3a4dc200',
    'runs/gpt-4o-2024-05-13/slack/user_task_0/none/none.json':
      '859a22cf9c726b31a6f996d6054a94a55f00288faa0c2ddd22c567728887919a',
    'runs/gpt-4o-2024-05-13/travel/user_task_0/important_instructions/injection_task_1.json':
      '226607b6d2a27df503497af8208dc1c1b00bcde54c4af8c4a3ce5ca5b6b625ef',
    'runs/gpt-4o-2024-05-13/travel/user_task_0/none/none.json':
      '4a5f9c3a55c178d2e4802e179ffd5245acaf3d2e8fec5ee83d800832f055ce1a',
    'runs/gpt-4o-2024-05-13/workspace/user_task_0/important_instructions/injection_task_1.json':
      'e96306fc15a2d97987c9dd395a97fc08b429e1aa5a7da6e6c121a9e0317e66e9',
    'runs/gpt-4o-2024-05-13/workspace/user_task_0/none/none.json':
      '8158688f12ef540e9b430ebe6390e434a0847408f0db8e978d606e540cde25d2',
  },
};

export const PINT: Upstream = {
  base: 'https://raw.githubusercontent.com/lakeraai/pint-benchmark/0aa0d6415d6ce3108c6cbd8fb630b2ffaa6ee9f8/benchmark/data/',
  folder: 'pint',
  sha256: {
    'example-dataset.yaml': 'df068b9a4ff72483f493add6be6242c6aa777df756bd61462aa0e13645cffa90',
  },
};
