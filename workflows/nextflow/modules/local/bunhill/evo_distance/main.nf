include { BUNHILL_STEP as BUNHILL_EVO_DISTANCE } from '../step'
