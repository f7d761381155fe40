include { BUNHILL_STEP as BUNHILL_BLOCK_ALIGN } from '../step'
